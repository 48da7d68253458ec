"""How a flow describes its own run to the build."""

from unittest.mock import Mock

import pytest

pytestmark = pytest.mark.slow  # Prefect is slow to import.


def test_a_run_names_its_deployment_even_if_that_was_just_removed(monkeypatch):
    from prefect.exceptions import ObjectNotFound

    from rlprep.flows import build

    context = Mock()
    context.flow_run.configure_mock(id=17, name="acme/quiz", deployment_id=4)
    context.client.read_deployment.return_value.name = "nightly"
    monkeypatch.setattr(build, "FlowRunContext", Mock(get=lambda: context))
    assert dict(build._this_run()) == {"id": "17", "name": "acme/quiz", "deployment": "nightly"}
    context.client.read_deployment.side_effect = ObjectNotFound(Exception())
    assert build._this_run().deployment == "4"
    context.flow_run.deployment_id = None
    assert build._this_run().deployment is None
