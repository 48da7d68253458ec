"""Pass rates from rollouts."""

import json
from pathlib import Path

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.export.verl.overrides import plan_launch
from tests.pipelines.building import indexes, published, rejected
from tests.pipelines.curate.mixing import dataset, dumped, infos, outcome, sums
from tests.pipelines.rollouts.exports import as_csv, weave_call
from tests.support.upstream import write_jsonl

BAND = {"min_pass_rate": 0.1, "max_pass_rate": 0.9}


class Run:
    """A dataset that was trained on, and is built again with that run's rollouts."""

    def __init__(self, folder, train, **keys):
        self.folder, self.keys = folder, dataset(folder, "sums", train, **keys)
        self.release = outcome(folder, **self.keys).release
        self.rows = published(self.release)

    def again(self, lines, **keys):
        write_jsonl(self.folder / "dumps" / "1.jsonl", lines)
        return outcome(self.folder, **{"rollouts": str(self.folder / "dumps")} | self.keys | keys)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("run"), sums(0, 6), test=sums(100, 2))


def fates(result):
    counts = result.release.manifest.findings.curation.difficulty.rollouts
    return {fate: count for fate, count in counts.items() if count}


def passing(row, passes, of=10, **more):
    return dumped(row, [1.0] * passes + [0.0] * (of - passes), **more)


def test_the_band_is_inclusive_and_unknown_rows_stay(run):
    counts = [(0, 10), (1, 10), (9, 10), (10, 10), (0, 3)]
    lines = [line for row, n in zip(run.rows, counts, strict=False) for line in passing(row, *n)]
    result = run.again(lines, **BAND)
    assert rejected(result.release) == [
        (0, "pass_rate", "passed 0 of 10 rollouts, below min_pass_rate 0.1"),
        (3, "pass_rate", "passed 10 of 10 rollouts, above max_pass_rate 0.9"),
    ]
    facts = result.release.manifest.findings.curation.difficulty
    assert (dict(facts.rows), result.warnings) == ({"rated": 4, "unknown": 2}, ())
    assert "data.shuffle=false" not in plan_launch([result.release]).overrides
    report = Path(result.release.report_url).read_text()
    assert "4 rows, of which those from 10% to 90% stay" in report
    assert str(run.folder / "dumps") not in report


def test_acc_outranks_the_score_and_partial_credit_is_no_pass(run):
    lines = [
        *dumped(run.rows[0], [-1, 1, -1, 1]),
        *dumped(run.rows[1], [0.2] * 4, acc=True),
        *dumped(run.rows[2], [1.0] * 4, acc="False"),
        *dumped(run.rows[3], [0.1] * 4),
        *dumped(run.rows[4], [float("nan"), None] * 2),
    ]
    result = run.again(lines, **BAND)
    assert [detail[:13] for *_, detail in rejected(result.release)] == [
        f"passed {n} of 4" for n in (4, 0, 0)
    ]
    assert fates(result) == {"matched": 16, "unscored": 4}


def test_a_row_id_joins_whatever_the_prompt(run):
    lines = passing(run.rows[0], 0, row_id=run.rows[2]["extra_info"]["row_id"])
    assert indexes(run.again(lines, **BAND).release) == [0, 1, 3, 4, 5]


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "system\n\nToday Date: 26 Jul 2024\n\nuser\n\n{}assistant\n\n",
        "user\n{}\nmodel\n",
        "[INST] {} [/INST]",
        "<|User|>{}<|Assistant|><think>\n",
        "Il cliente chiede: {} Il bot risponde:",
    ],
)
def test_prompts_join_under_any_chat_template(run, template):
    lines = [line for row in run.rows[:2] for line in passing(row, 0, template=template)]
    assert indexes(run.again(lines, **BAND).release) == [2, 3, 4, 5]


def test_a_short_question_is_not_found_inside_a_longer_one(tmp_path):
    questions = ["2+2?", "Half of 8, or 2+2?", "2+2? Or 1+3?"]
    run = Run(tmp_path, [{"q": q, "a": "4"} for q in questions], instruction="")
    strangers = ["user\nFour, or {}\nassistant\n", "user\n{} Be brief.\nassistant\n"]
    lines = passing(run.rows[1], 0) + passing(run.rows[2], 5)
    lines += [line for text in strangers for line in passing(run.rows[0], 0, template=text)]
    result = run.again(lines, **BAND)
    assert (indexes(result.release), fates(result)) == ([0, 2], {"matched": 20, "unmatched": 20})


def test_rollouts_of_no_row_or_of_several_are_counted_and_warned_about(tmp_path):
    run = Run(tmp_path, [{"q": q, "a": "4"} for q in ("Is x² or 1 2?", "Is x² or 12?", "2+2?")])
    result = run.again(passing(run.rows[0], 0) + passing(run.rows[2], 0, 5, gts="5"), **BAND)
    assert (indexes(result.release), fates(result)) == (
        [0, 1, 2],
        {"ambiguous": 10, "unmatched": 5},
    )
    unmatched, ambiguous, useless = result.warnings
    assert unmatched.startswith("5 of 15 rollouts were left out, because they match no row")
    assert "1.jsonl, ending 'system You are helpful. user 2+2?" in unmatched
    assert "match several rows" in ambiguous
    assert "pass rates changed nothing" in useless


def test_dialogues_that_end_alike_are_told_apart(tmp_path):
    def dialogue(opening):
        said = [("user", opening), ("assistant", "Sure?"), ("user", "Go on.")]
        prompt = [{"role": role, "content": text} for role, text in said]
        return {"prompt": prompt, "reward_model": {"ground_truth": "4"}}

    run = Run(tmp_path, [dialogue("2+2?"), dialogue("1+3?")], question=None, answer=None)
    template = "user\n1+3?\nassistant\nSure?\nuser\n{}\nassistant\n"
    assert indexes(run.again(passing(run.rows[1], 0, template=template), **BAND).release) == [0]


def test_validation_only_fills_in_for_rows_that_training_never_saw(run):
    held_out = published(run.release, "test")[0]
    lines = [
        *passing(run.rows[0], 0),
        *passing(run.rows[0], 10, reward=1),
        *passing(run.rows[1], 10, reward=1),
        *passing(held_out, 0, reward=0),
        *passing(held_out, 0, reward=0, input="user\nA benchmark of its own.\nassistant\n"),
    ]
    result = run.again(lines, **BAND)
    assert (indexes(result.release), indexes(result.release, "test")) == ([2, 3, 4, 5], [0, 1])
    assert (fates(result), result.warnings) == ({"matched": 20, "validation": 30}, ())


def test_rows_that_test_share_holds_out_are_spared(tmp_path):
    run = Run(tmp_path, sums(0, 10), test_share=0.4)
    lines = [line for row in published(run.release, "test") for line in passing(row, 0)]
    assert indexes(run.again(lines, **BAND).release, "test") == indexes(run.release, "test")


def test_v1_counts_a_rollout_of_several_outputs_once_and_padding_never(run):
    lines = [
        line
        for rollout in range(4)
        for output, score in enumerate([0, 1])
        for line in dumped(run.rows[0], [score], uid=f"3f-9c_{rollout}_{output}")
    ]
    result = run.again(lines + dumped(run.rows[0], [0], uid=f"pad{'a' * 32}_0_0", input=""), **BAND)
    assert rejected(result.release)[0][2].startswith("passed 4 of 4")
    assert fates(result) == {"matched": 4}


def test_a_half_written_last_line_is_warned_about(run, tmp_path):
    file = write_jsonl(tmp_path / "7.jsonl", passing(run.rows[0], 0))
    file.write_bytes(file.read_bytes() + '{"input": "é'.encode()[:-1])
    result = run.again([], rollouts=str(file), **BAND)
    assert fates(result) == {"matched": 10, "unreadable": 1}
    assert result.warnings[0].endswith(f"The first is line 11 of {file}.")


def test_rollouts_are_pinned_and_a_copy_counts_once(run, tmp_path):
    def again():
        places = [str(tmp_path / "*/*.jsonl"), str(tmp_path / "a")]
        return run.again([], rollouts=places, store=str(tmp_path / "store"), **BAND)

    for folder in "ab":
        write_jsonl(tmp_path / folder / "1.jsonl", passing(run.rows[0], 0))
    assert (fates(again()), again().status) == ({"matched": 10}, "unchanged")
    write_jsonl(tmp_path / "a/2.jsonl", passing(run.rows[0], 10))
    assert indexes(again().release) == list(range(6))


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv"])
def test_weave_calls_are_scored_here(run, tmp_path, suffix):
    calls = [
        weave_call(row, f"#### {answer}<|im_end|>", id=f"{place}-{n}")
        for place, row in enumerate(run.rows[:3])
        for n, answer in enumerate([1, 1, 2, 2 if place else 1, 1][: 4 + (not place)])
    ]
    calls += calls[:2]
    texts = {"jsonl": "\n".join(map(json.dumps, calls)), "json": json.dumps(calls, indent=1)}
    (file := tmp_path / f"calls.{suffix}").write_text(texts.get(suffix) or as_csv(calls))
    result = run.again([], rollouts=str(file), min_pass_rate=0.1, max_pass_rate=0.7)
    assert [detail[:13] for *_, detail in rejected(result.release)] == [
        "passed 4 of 5",
        "passed 0 of 4",
    ]


def test_a_response_that_a_scorer_would_run_is_left_unscored(tmp_path):
    keys = {"dataset": "deepmind/code_contests", "sample": True}
    row, mark = published(outcome(tmp_path, **keys).release)[0], tmp_path / "ran"
    call = weave_call(row, f"```python\nopen({str(mark)!r}, 'w')\n```")
    result = outcome(tmp_path, **keys, rollouts=str(write_jsonl(tmp_path / "c.jsonl", [call])))
    assert (fates(result), mark.exists()) == ({"unscored": 1}, False)


def test_a_mix_is_drawn_from_the_band_and_ordered_from_easy_to_hard(run, tmp_path):
    passes = {0: 2, 1: 0, 2: 8, 4: 5, 5: 10}
    lines = [line for n, count in passes.items() for line in passing(run.rows[n], count)]
    file, member = write_jsonl(tmp_path / "1.jsonl", lines), run.keys | {"rows": 8, "repeat": True}
    release = outcome(tmp_path, mix=[member], rollouts=str(file), easy_first=True, **BAND).release
    assert [int(origin[-1]) for origin in infos(release, "origin")] == [2, 2, 4, 4, 0, 0, 3, 3]
    assert "data.shuffle=false" in plan_launch([release]).overrides
    assert "4 are repeats." in Path(release.report_url).read_text()


def test_the_command_line_and_a_recipe_take_rollouts(cli, run, tmp_path):
    write_jsonl(tmp_path / "recipes/dumps/1.jsonl", passing(run.rows[0], 0, 2))
    options = ["--min-pass-rate", "0.1", "--min-rollouts", "2", "--easy-first", "--json"]
    for keys, more in ({"rollouts": "dumps"}, []), ({}, ["--rollouts", "recipes/dumps"]):
        (tmp_path / "recipes/r.yaml").write_text(json.dumps(run.keys | keys))
        result = cli("build", "recipes/r.yaml", *options, *more)
        assert result.json["splits"]["train"]["rejected"] == {"pass_rate": 1}


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--easy-first", 2, "needs 'rollouts'"),
        ("--rollouts=d --min-pass-rate=0.6 --max-pass-rate=0.4", 2, "is above"),
        ("--rollouts=missing", 1, "trainer.rollout_data_dir"),
    ],
)
def test_wrong_options_are_explained(cli, options, code, message):
    result = cli("build", "openai/gsm8k", "--sample", "--json", *options.split())
    assert (result.code, message in str(result.json["error"])) == (code, True)


def test_files_without_any_rollout_are_an_error(run):
    with pytest.raises(DataError, match="hold no rollout"):
        run.again(sums(0, 2))
