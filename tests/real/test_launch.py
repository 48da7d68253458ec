"""Real verl takes the printed overrides, scores published rows, and records traces to follow."""

import json
import re
import shlex
import tomllib
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pytest

from rlprep.flows.cli.main import run
from rlprep.pipelines.store.release import open_release
from rlprep_verl.tools import CONFIG
from tests.pipelines.building import AQUA, GSM8K, MATH, published
from tests.pipelines.rollouts.releases import release_with
from tests.support.command import Rlprep
from tests.support.parts import CHECKOUT, tool
from tests.support.upstream import write_jsonl

# What verl demands of every launch, whatever the data.
USERS = [
    "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=1",
    "actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=1",
    "actor_rollout_ref.rollout.name=vllm",
    "critic.ppo_micro_batch_size_per_gpu=1",
    "trainer.project_name=my-project",
]
TOOL = f"{GSM8K}.tool"
MIX = f"{AQUA} {GSM8K} {MATH}"
LAUNCHES = {
    "plain": MIX,
    "strict": f"{MIX} --strict",
    "grpo_clip": f"{MIX} --advantage-clip 2.5",
    "tracing": f"{MIX} --trace mlflow",
    "weave": f"{MIX} --trace weave --grpo-clip",
    "averaged": f"{MIX} --val-samples 32 --val-temperature 0.6",
    "stock": "stock",
    "unvalidated": "unvalidated",
    "own": "own --opens-think",
    "tool": TOOL,
}
# Two functions of one name, in folders whose names Hydra must not read as syntax.
OWN_SCORERS = {
    'it\'s a, "b" [c]': (
        "def compute_score(data_source, solution_str, ground_truth, extra_info=None, **kwargs):\n"
        "    return {'score': 1 if solution_str.endswith('yes') else -1, 'pred': 'first'}\n",
        [-1, 1],
    ),
    "d=e: {é}\\": (
        "def compute_score(solution_str, ground_truth, method='strict'):\n"
        "    return solution_str.endswith('no')\n",
        None,
    ),
}
OWN_RESPONSES = ["Hm.</think>yes", "Hm.</think>no", "yes"]
FORMS = {AQUA: "The answer is {}.", GSM8K: "So:\n#### {}", MATH: "It is $\\boxed{{{}}}$."}
# Each has the answers that the model checks, its last turn, the tool's replies and the score.
USED_UP = "Nothing was checked. You have no checks left."
DIALOGUES = [
    (["RIGHT"], "#### RIGHT", ["Correct."], 1),
    (["WRONG"], "I mend it.\n#### RIGHT", ["Incorrect."], 1),
    (["RIGHT"], "#### WRONG", ["Correct."], 0),
    (["RIGHT"], "The answer is WRONG.", ["Correct."], 0),
    (["WRONG", "RIGHT"], "#### WRONG", ["Incorrect.", USED_UP], 0),
    (
        ["WRONG or RIGHT", "$RIGHT.00"],
        "#### RIGHT",
        ["Nothing was checked. Give one plain number.", "Correct."],
        1,
    ),
    ([], "#### RIGHT", [], 1),
]


@pytest.fixture(scope="module")
def store(tmp_path_factory, real_hub):
    store = tmp_path_factory.mktemp("launch") / "a store"
    with Rlprep(tmp_path_factory.mktemp("command")) as rlprep:
        for name in (*FORMS, TOOL):
            result = rlprep("build", name, "--store", store, env=real_hub.env)
            assert result.code == 0, result.stderr
    lengths = {"train": {"longest_prompt": 70}, "test": {"longest_prompt": 90}}
    release_with(store, "stock", lengths, scorers={"taco": "stock"})
    release_with(store, "unvalidated", {"test": {"role": "training"}})
    members = []
    for number, (name, (code, score_range)) in enumerate(OWN_SCORERS.items()):
        (folder := store.parent / name).mkdir()
        (folder / "reward.py").write_text(code)
        rows = write_jsonl(store.parent / f"own{number}.jsonl", [{"q": f"{number}?", "a": "x"}])
        scoring = {"scorer": f"{folder}/reward.py:compute_score", "score_range": score_range}
        members.append({"from": str(rows), "question": "q", "answer": "a", **scoring})
    (recipe := store.parent / "own.yaml").write_text(json.dumps({"name": "own", "mix": members}))
    printed(store, "build", recipe, "--direct")
    return store


def printed(store, *arguments):
    with redirect_stdout(StringIO()) as output:
        assert run([*map(str, arguments), "--store", str(store)]) == 0
    return output.getvalue()


@pytest.fixture(scope="module")
def rollouts(store):
    """A row's place in the mix, the row, a response, and its plain and strict score."""
    cases, start = [], 0
    for name, form in FORMS.items():
        rows = published(open_release(str(store), name))
        truth = rows[-1]["reward_model"]["ground_truth"]
        start += len(rows)
        cases += [
            (start - 1, rows[-1], form.format(truth), 1, 1),
            (start - 1, rows[-1], form.format("987654"), 0, 0),
            (start - 1, rows[-1], f"<answer>{truth}</answer>", 1, int(name == AQUA)),
        ]
    return cases


def scripted_dialogues(store):
    """Each is for another row, and states an answer before each call too."""
    rows = published(open_release(str(store), TOOL))
    for row, (answers, last, *_) in zip(rows, DIALOGUES, strict=False):
        calls = [{"name": "calc_gsm8k_reward", "arguments": {"answer": a}} for a in answers]
        turns = [
            f"#### {answer}\n<tool_call>\n{json.dumps(call)}\n</tool_call>"
            for answer, call in zip(answers, calls, strict=True)
        ]
        truth = row["reward_model"]["ground_truth"]
        yield [turn.replace("RIGHT", truth).replace("WRONG", "987654") for turn in (*turns, last)]


@pytest.fixture(scope="module")
def in_verl(verl, tokenizer, store, rollouts):
    trainer = CHECKOUT / "trainer"
    points = tomllib.loads((trainer / "pyproject.toml").read_text())["project"]["entry-points"]
    installed = store.parent / "site" / "rlprep_verl-0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: rlprep-verl\nVersion: 0\n")
    plugins = points["verl.plugins"]
    lines = [f"{name} = {module}" for name, module in plugins.items()]
    (installed / "entry_points.txt").write_text("\n".join(["[verl.plugins]", *lines]))
    guide = (CHECKOUT / "docs/guides/training.md").read_text()
    snippets = re.findall(r"```python\n(.*?)```", guide, re.S)
    (template,) = tool("verl").glob("lib/*/site-packages/trl/chat_templates/qwen2_5.jinja")
    request = {
        "tokenizer": tokenizer,
        "users": [
            *USERS,
            f"actor_rollout_ref.model.path={tokenizer}",
            f"critic.model.path={tokenizer}",
        ],
        "launches": {
            name: shlex.split(printed(store, "verl-args", *arguments.split()))
            for name, arguments in LAUNCHES.items()
        },
        "responses": [(place, text) for place, _, text, *_ in rollouts],
        "own_responses": OWN_RESPONSES,
        "export": next(snippet for snippet in snippets if "mlflow" in snippet),
        "dialogues": list(scripted_dialogues(store)),
        "tool_template": template.read_text("utf-8"),
    }
    # A node lacks the files of the machine that printed the overrides.
    overrides = request["launches"]["tool"]
    overrides[:] = [each.replace(str(CONFIG), str(store / "absent.yaml")) for each in overrides]
    env = {
        "PYTHONPATH": f"{trainer}:{installed.parent}",
        "MLFLOW_TRACKING_URI": f"sqlite:///{store.parent}/mlflow.db",
    }
    answer = verl(Path(__file__).with_name("launch_in_verl.py"), request, env=env)
    assert not answer["started_ray"]
    return answer


@pytest.mark.parametrize("launch", LAUNCHES)
def test_the_overrides_compose_and_pass_verls_validation(in_verl, launch):
    settings = in_verl["settings"][launch]
    assert settings["reward"]["path"] == "pkg://rlprep_verl"
    assert settings["use_v1"] == (launch not in ("tracing", "weave"))
    assert settings["validates"] == (launch not in ("unvalidated", "own"))


def test_verl_samples_each_validation_row_several_times_only_if_asked(in_verl):
    for launch, expected in ("averaged", [32, True, 0.6]), ("plain", [1, False, 0]):
        sampling = in_verl["settings"][launch]["validation"]
        assert [sampling[key] for key in ("n", "do_sample", "temperature")] == expected


@pytest.mark.parametrize("launch", LAUNCHES)
def test_the_algorithm_node_instantiates_but_for_the_clip(in_verl, launch):
    """verl's dataclass has no field for the clip. Its trainers pass the node on as it is."""
    settings, has_clip = in_verl["settings"][launch], launch in ("grpo_clip", "weave")
    assert settings["algorithm_without_clip"] == "AlgoConfig"
    if has_clip:
        assert "unexpected keyword argument 'advantage_clip'" in settings["algorithm"]
    else:
        assert settings["algorithm"] == "AlgoConfig"


def test_the_clip_reaches_the_estimator(in_verl):
    assert [in_verl["settings"][name]["advantage"] for name in ("grpo_clip", "weave")] == [2.5, 5]


def test_the_prompt_length_and_verls_sandbox_settings_arrive(in_verl):
    settings = in_verl["settings"]["stock"]
    assert settings["max_prompt_length"] == 90
    assert settings["reward"]["reward_kwargs"]["memory_limit_mb"] == 1024


def test_verls_reward_manager_scores_a_mixed_batch(in_verl, rollouts):
    assert in_verl["rows"] == rollouts[-1][0] + 1
    for launch, column in ("plain", 3), ("stock", 3), ("strict", 4):
        rewards = in_verl["rewards"][launch]
        assert [r["reward_score"] for r in rewards] == [case[column] for case in rollouts]
        assert len({tuple(r["reward_extra_info"]) for r in rewards}) == 1


def test_verls_reward_manager_scores_each_row_with_its_own_file(in_verl, store):
    expected = {"0?": [1, -1, -1], "1?": [0, 1, 0]}
    questions = [
        row["extra_info"]["question"] for row in published(open_release(str(store), "own"))
    ]
    rewards = in_verl["rewards"]["own"]
    assert sorted(questions) == sorted(expected)
    assert [r["reward_score"] for r in rewards] == [s for q in questions for s in expected[q]]
    assert len({tuple(r["reward_extra_info"]) for r in rewards}) == 1


def test_verls_agent_loop_calls_our_tool_and_the_last_answer_is_scored(in_verl):
    for found, (_, _, replies, score) in zip(in_verl["dialogues"], DIALOGUES, strict=True):
        assert '"name": "calc_gsm8k_reward"' in found["prompt"]
        assert re.findall("<tool_response>\n(.*)\n</tool_response>", found["response"]) == replies
        assert (found["score"], found["tool_rewards"]) == (score, [0] * len(replies))


def test_a_recorded_trace_leads_to_its_row_commit_and_score(in_verl, rollouts, store):
    export = store.parent / "traces.jsonl"
    export.write_text(in_verl["exported"])
    findings = json.loads(printed(store, "trace", "--calls", export, "--json"))["findings"]
    findings.sort(key=lambda finding: finding["call"]["step"])
    for finding, (_, row, text, *_), reward in zip(
        findings, rollouts, in_verl["rewards"]["plain"], strict=True
    ):
        (pinned,) = open_release(str(store), row["data_source"]).manifest.inputs
        assert (finding["row"], finding["call"]["response"]) == (row, text)
        assert finding["upstream"]["row"] == row["extra_info"]["index"]
        assert re.fullmatch("[0-9a-f]{40}", pinned.commit)
        assert finding["upstream"]["commit"] == pinned.commit
        assert finding["reward"] == reward["reward_extra_info"]
