import pytest

from tests.support.operating import Operator


@pytest.fixture
def operator(cli, store, tmp_path):
    return Operator(cli, str(store), tmp_path / "upstream")
