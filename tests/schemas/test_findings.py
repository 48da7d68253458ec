import json

import pytest
from pydantic import ValidationError

from rlprep.schemas.findings import PinnedBenchmark
from rlprep.schemas.manifest import Findings

SHARE = {"dataset": "acme/sums", "available": 3, "rows": 2, "repeated": 0}
REST = {"longest_prompts": {}, "warnings": [], "own_scorers": []}


def test_findings_and_fields_of_a_later_release_are_kept():
    curation = {"mix": {"members": [SHARE | {"cap": None}], "seed": 1}, "unfit": {"proof": [3]}}
    stored = {"curation": curation, **REST, "made_by": "someone"}
    findings = Findings.model_validate_json(json.dumps(stored))
    assert findings.curation.mix.members[0].rows == 2
    assert findings.model_dump_json() == json.dumps(stored, separators=(",", ":"))


def test_a_step_that_was_not_taken_is_not_written():
    assert json.loads(Findings().to_bytes()) == {"curation": {}, **REST}
    assert Findings.model_validate_json(Findings().to_bytes()) == Findings()
    assert Findings().curation.length is None


def test_a_known_field_of_the_wrong_type_is_refused():
    with pytest.raises(ValidationError, match="rows"):
        Findings.model_validate({"curation": {"mix": {"members": [SHARE | {"rows": "many"}]}}})


def test_a_benchmarks_keys_are_stored_under_that_name_and_do_not_break_dict():
    """Prefect walks through a flow's result with `dict(model)`."""
    pin = dict.fromkeys(("location", "commit", "license")) | {"files": [], "keys": {"seed": 1}}
    pin |= {"dataset": "acme/held", "config": "default", "kind": "local"}
    benchmark = PinnedBenchmark.model_validate(pin)
    assert benchmark.model_dump(mode="json") == pin
    assert dict(benchmark)["recipe_keys"] == {"seed": 1}
    del pin["keys"]
    assert PinnedBenchmark.model_validate(pin).model_dump(mode="json") == pin
