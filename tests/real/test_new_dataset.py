"""`new dataset` on real files. What counts as right for each is model-labelled."""

import pytest

from rlprep.pipelines.stages.propose import propose
from rlprep.schemas.dataset_spec import DatasetSpec

# Each has its question key, its scorer and its first answer. A repository's config follows a colon.
RIGHT = {
    "wild/minerva_test.jsonl": ("problem", "math", "1.6"),
    "wild/olympiadbench_slice.jsonl": ("{context?}\n\n{question}", "math", "2"),
    "wild/omni_math_slice.jsonl": ("problem", "math", "115440"),
    "wild/orz_aime2024.json": ("prompt.0.value", "number", "73"),
    "wild/rlvr_decomposed_amc23.parquet": (None, "number", "27"),
    "wild/skywork_aime24.parquet": (None, "number", "204"),
    "wild/roll_deepeyes_mini.parquet": (None, "model", "No, the car"),
    "tasks/nemo_gym/math_with_judge.jsonl": ("question", "math", "32"),
    "tasks/nemo_gym/mcqa.jsonl": ("responses_create_params.input.0.content", "choice", "B"),
    "tasks/nemo_gym/code_gen.jsonl": (
        "responses_create_params.input.0.content",
        "code",
        '{"inputs',
    ),
    "tasks/nemo_gym/reasoning_gym.jsonl": ("question", "gym", '{"answer": "Zoey is a fool'),
    "tasks/nemo_gym/single_step_tool_use.jsonl": (None, "tool_call", '[{"name":"authenticate_user'),
    "tasks/HumanEval.jsonl.gz": ("prompt", "code", '{"assert_case":["from typing'),
    "wild/toolrl_test.parquet": (None, "tool_call", '[{"name":'),
    "hub/google/IFEval": ("prompt", "constraints", '{"instruction_id_list":["punctuation'),
    "hub/BytedTsinghua-SIA/DAPO-Math-17k": (None, "math", "34"),
    "hub/DigitalLearningGmbH/MATH-lighteval": ("problem", "math", "0"),
    "hub/HuggingFaceH4/MATH-500": ("problem", "math", r"\left( 3,"),
    "hub/HuggingFaceH4/aime_2024": ("problem", "number", "204"),
    "hub/PeterJinGo/nq_hotpotqa_train": (None, "qa", '{"target":["Wilhelm'),
    "hub/agentica-org/DeepScaleR-Preview-Dataset": ("problem", "math", "26"),
    "hub/allenai/ai2_arc:ARC-Challenge": ("question", "choice", "A"),
    "hub/cais/mmlu:college_physics": ("question", "choice", ""),
    "hub/deepmind/aqua_rat": ("question", "choice", "E"),
    "hub/hiyouga/geometry3k": ("problem", "math", "80"),
    "hub/openai/gsm8k:main": ("question", "number", "72"),
    "hub/opencompass/AIME2025:AIME2025-I": ("question", "number", "70"),
}
ASKED = {
    "wild/data_centric_countdown.parquet": "scorer",
    "wild/logic_rl_knights.parquet": "scorer",
    "wild/rllm_arithmetic_sequence.parquet": "answer",
    "tasks/bfcl/BFCL_v4_simple_python.json": "answer",
    "tasks/nemo_gym/instruction_following.jsonl": "scorer",
    "hub/Rowan/hellaswag": "answer_is",
    "hub/deepmind/code_contests": "scorer",
}


def proposed(folder, name):
    place, _, config = name.partition(":")
    return propose(
        DatasetSpec.model_validate({"from": str(folder / place), "config": config or None})
    )


@pytest.mark.parametrize("name", RIGHT)
def test_a_real_file_is_read_rightly_unedited(shared_data, name):
    proposal, (question, scorer, answer) = proposed(shared_data, name), RIGHT[name]
    assert proposal.guess.open == {}
    assert proposal.guess.keys.get("question") == question
    assert proposal.example.row["extra_info"]["scorer"] == scorer
    assert proposal.example.row["reward_model"]["ground_truth"].startswith(answer)
    assert proposal.rejected <= proposal.tried / 20


@pytest.mark.parametrize("name", ASKED)
def test_a_real_file_that_is_not_plain_is_asked_about(shared_data, name):
    assert ASKED[name] in proposed(shared_data, name).guess.open
