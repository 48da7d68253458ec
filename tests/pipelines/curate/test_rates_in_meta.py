"""Pass rates in `meta`, and `where` on them."""

import csv
import json

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.rollouts.calls import read_calls
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import indexes, published, rejected
from tests.pipelines.cluster.test_workers import Pickling
from tests.pipelines.curate.mixing import dataset, dumped, outcome, sums
from tests.pipelines.curate.test_difficulty import Run, fates
from tests.pipelines.rollouts.exports import weave_call


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("run"), sums(0, 4), test=sums(100, 2))


def profiled(run, *passes, model="small"):
    return [
        {"row_id": row["extra_info"]["row_id"], "response": "", "score": 0.75, "acc": n < count}
        | {"finish_reason": "stop", "model": model}
        for row, count in zip(run.rows, passes, strict=False)
        for n in range(4)
    ]


def metas(release, split="train"):
    return [json.loads(row["extra_info"]["meta"]) for row in published(release, split)]


def as_input(run, lines):
    """The keys that read a release with these rollouts' rates."""
    store = str(run.folder / "store")
    version = run.again(lines, store=store).release.manifest.version
    return {"dataset": f"acme/sums@{version}", "name": "acme/later", "store": store}


def rate(share, model="small"):
    return {"pass_rate": share, "pass_rate_model": model, "pass_rate_rollouts": 4}


def test_rates_enter_meta_and_the_version_but_not_the_row_id(run):
    first, second = (run.again(profiled(run, n, 4)).release for n in (1, 2))
    assert metas(first) == [rate(0.25), rate(1.0), {}, {}]
    assert len({each.manifest.version for each in (run.release, first, second)}) == 3
    ids = [row["extra_info"]["row_id"] for row in (*published(first), *run.rows)]
    assert ids[:4] == ids[4:]


def test_a_profile_is_read_whatever_else_its_folder_holds(run, tmp_path):
    lines = profiled(run, 1)
    lines[1]["finish_reason"] = "length"
    (tmp_path / "rollouts.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "settings.json").write_text('{"half": ')
    result = run.again([], rollouts=str(tmp_path))
    assert metas(result.release)[0] == rate(0.25)
    assert result.warnings[0].startswith("1 of 4 rollouts were cut off")


def test_a_line_with_only_a_response_is_scored(run):
    truth, row_id = run.rows[0]["reward_model"]["ground_truth"], run.rows[0]["extra_info"]["row_id"]
    lines = [{"row_id": row_id, "response": text} for text in (f"\\boxed{{{truth}}}", "", "", "")]
    lines[1]["score"] = 0.75  # Partial credit is no pass.
    assert metas(run.again(lines).release)[0] == rate(0.25, None)


def test_dumps_change_no_row_unless_asked(run):
    lines = dumped(run.rows[0], [1, 0, 0, 0])
    assert run.again(lines).release.manifest.version == run.release.manifest.version
    assert metas(run.again(lines, rollouts_model="small").release)[0] == rate(0.25)
    assert metas(run.again(lines, where="pass_rate < 1").release) == [rate(0.25, None)]


def test_models_are_not_pooled(run):
    lines = profiled(run, 1) + profiled(run, 4, model="big")
    for keys in {}, {"rollouts_model": "other"}:
        with pytest.raises(UsageError, match=r"'big', 'small'.*rollouts_model"):
            run.again(lines, **keys)
    assert metas(run.again(lines, rollouts_model="big").release)[0] == rate(1.0, "big")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "kept", "evaluated"),
    [
        ("pass_rate < 0.9", [0, 2], 2),
        ("meta.pass_rate < 0.2 OR pass_rate IS NULL", [2, 3], 2),
        ("pass_rate_model = 'small' AND (pass_rate = 1 OR question LIKE '% 0 %')", [0, 1], 2),
        ("pass_rate BETWEEN 0.1 AND 0.9 AND question NOT LIKE '%101%'", [0], 1),
    ],
)
def test_where_is_the_same_in_one_build_and_in_two(run, where, kept, evaluated):
    lines = profiled(run, 1, 4, 0)
    later = outcome(run.folder, where=where, **as_input(run, lines))
    for release in run.again(lines, where=where).release, later.release:
        assert (indexes(release), len(published(release, "test"))) == (kept, evaluated)
        assert {reason for _, reason, _ in rejected(release)} == {"filtered"}


@pytest.mark.slow
def test_where_at_the_top_of_a_mix_spares_held_out_rows(run):
    run.again(profiled(run, 1, 4, 0))
    mix = [run.keys, dataset(run.folder, "more", sums(200, 20), validation_share=0.5)]
    keys = {"rollouts": str(run.folder / "dumps"), "where": "pass_rate < 0.9 OR ground_truth > 210"}
    release = outcome(run.folder, mix=mix, **keys).release
    assert sorted(meta["pass_rate"] for meta in metas(release) if meta) == [0, 0.25]
    held_out = published(release, "validation")
    assert min(int(row["reward_model"]["ground_truth"]) for row in held_out) <= 210


@pytest.mark.slow
def test_a_cluster_writes_the_same_rates(run, tmp_path):
    keys = {"where": "pass_rate < 0.9", "easy_first": True}
    alone = run.again(profiled(run, 1, 4, 2), **keys).release
    keys |= {"rollouts": str(run.folder / "dumps"), "store": str(tmp_path)}
    spread = build(Recipe.model_validate(run.keys | keys), ThreadRunner(), Pickling()).release
    assert metas(spread) == [rate(0.5), rate(0.25)]
    assert published(spread) == published(alone)


def test_where_without_any_rate_names_the_cause(run):
    with pytest.raises(DataError, match="Lower 'min_rollouts'"):
        run.again(profiled(run, 1)[:2], where="pass_rate < 0.9")


def test_new_rates_replace_those_of_a_release(run):
    keys = as_input(run, profiled(run, 1, 4)) | {"rollouts": str(run.folder / "dumps")}
    run.again(profiled(run, 2, model="big"))
    release = outcome(run.folder, **keys).release
    assert metas(release) == [rate(0.5, "big"), {}, {}, {}]
    assert published(release)[0]["extra_info"]["meta"].count('"pass_rate"') == 1
    assert indexes(outcome(run.folder, where="pass_rate > 0.3", **keys).release) == [0]


def test_a_column_of_that_name_is_kept_and_keeps_its_meaning(tmp_path):
    rows = [row | {"pass_rate": n} for n, row in enumerate(sums(0, 2))]
    own = Run(tmp_path, rows, meta=["pass_rate"])
    result = own.again(profiled(own, 4, 1), where="pass_rate = 1")
    assert metas(result.release) == [{"upstream_pass_rate": 1} | rate(0.25)]
    assert "its own pass rates" in result.warnings[0]
    assert "upstream_pass_rate" in result.warnings[1]


def test_a_csv_of_python_reprs_is_read_and_never_run(run, tmp_path):
    row, path = run.rows[0], tmp_path / "calls.csv"
    right = f'It\'s <b>[1, 2]</b>,\n"so" \\boxed{{{row["reward_model"]["ground_truth"]}}}'
    odd = (
        "'self': ObjectRef(entity='e', _extra=()), 'at': datetime.datetime(2025, 1, 2, tzinfo="
        f"<UTC>), 'loop': <a.B object at 0x7f>, 'x': nan, 'y': open({str(tmp_path / 'ran')!r}, 'w')"
    )
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["", "parent_id", "inputs", "id", "output", "attributes"])
        for n, response in enumerate([right, "", "no", "no"]):
            call = weave_call(row, response)
            inputs = f"WeaveDict({{{odd}, 'kwargs': WeaveDict({call['inputs']['kwargs']})}})"
            output = f"WeaveObject(ObjectRecord({call['output']}))".replace("None", "nan")
            table.writerow([n, "", inputs, f"call-{n}", output, call["attributes"]])
    call = read_calls(path)[0]
    assert (call.row_id, call.response, call.step) == (row["extra_info"]["row_id"], right, 3)
    result = run.again([], rollouts=str(path), rollouts_model="small")
    assert (fates(result), metas(result.release)[0]) == ({"matched": 4}, rate(0.25))
    assert not (tmp_path / "ran").exists()
