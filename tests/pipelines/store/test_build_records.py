"""Which findings count when several builds gave one version."""

from unittest.mock import Mock

import pytest

from rlprep.pipelines.store.build_records import newest_findings
from rlprep.schemas.findings import CurationFindings, UnfitEstimate
from rlprep.schemas.manifest import BuildRecord, Findings

ESTIMATE = CurationFindings(unfit_estimate=UnfitEstimate(rows=20, sampled=20, found={"proof": 10}))
PLAIN = Findings(curation=ESTIMATE, warnings=("Some rows are unfit.",))
COUNTED = PLAIN.model_copy(update={"longest_prompts": {"train": 90}})


@pytest.mark.parametrize(("first", "later"), [(COUNTED, PLAIN), (PLAIN, COUNTED)])
def test_prompt_lengths_outlast_a_build_that_did_not_count_them(first, later):
    history = Mock(build_record=lambda _: BuildRecord(version="v", inputs=(), findings=later))
    assert newest_findings(history, Mock(version="v", findings=first), "later") == COUNTED
