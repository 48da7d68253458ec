import tempfile

import numpy as np
import pyarrow as pa
import pytest

from rlprep.pipelines.errors import ServiceError
from rlprep.pipelines.staging import scratch_folder, spill, take
from tests.pipelines.building import built, refusal
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("positions", [[0], [6], [0, 2], [2, 3, 4], [0, 4, 6], list(range(7))])
def test_rows_are_taken_across_parts(tmp_path, positions):
    parts = [spill(tmp_path, pa.table({"n": run})) for run in ([0, 1, 2], [3], [4, 5, 6])]
    assert take(parts, np.array(positions, np.uint32))["n"].to_pylist() == positions


def test_a_build_leaves_no_scratch_whether_it_publishes_or_fails(repo, temporary):
    built(gsm8k_repo(repo, train=gsm8k_rows(2)))
    refusal(gsm8k_repo(repo, train=[gsm8k_row("Q", "none")]))
    assert list(temporary.iterdir()) == []


def test_a_killed_builds_scratch_is_cleared_and_nothing_else(temporary):
    other = temporary / "other"
    other.mkdir()
    with scratch_folder() as running:
        abandoned = temporary / "rlprep-scratch-abandoned"
        abandoned.mkdir()
        (abandoned / "rows.arrow").touch()
        with scratch_folder() as ours:
            assert set(temporary.iterdir()) == {other, running, ours}


def test_an_unusable_temporary_folder_names_the_remedy(temporary):
    temporary.rmdir()
    with pytest.raises(ServiceError, match="Set TMPDIR to a folder with room"), scratch_folder():
        pass
