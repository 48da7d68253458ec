"""A mix of every kind of row in real verl, and pass rates from the dumps that verl writes of it."""

from pathlib import Path

from rlprep.pipelines.export.verl.overrides import plan_launch
from tests.pipelines.curate.mixing import infos, outcome

TOOLS, IMAGES = "openai/gsm8k.tool", "hiyouga/geometry3k"
SOURCES = ("DigitalLearningGmbH/MATH-lighteval", "allenai/ai2_arc", TOOLS, IMAGES)
MIX = {"mix": [{"dataset": source} for source in SOURCES], "sample": True}


def test_a_mix_loads_in_verl_and_its_dumps_give_pass_rates(verl, tokenizer, tmp_path):
    release = outcome(tmp_path, **MIX).release
    request = {"tokenizer": tokenizer, "overrides": plan_launch([release]).overrides}
    loaded = verl(Path(__file__).with_name("mix_in_verl.py"), request | {"dumps": tmp_path})

    assert [row["index"] for row in loaded["train"]] == list(
        range(release.manifest.rows("training"))
    )
    for rows in loaded.values():
        assert len({row["data_source"] for row in rows}) == len(SOURCES)
        for row in rows:
            has_tools = row["data_source"] == "openai/gsm8k"
            assert row["nones"] == []
            assert row["agent_name"] == ("tool_agent" if has_tools else "single_turn_agent")
            assert bool(row["tools_kwargs"]) == has_tools
            assert all(tool["create_kwargs"] for tool in row["tools_kwargs"].values())
            assert bool(row["images"]) == (row["data_source"] == IMAGES)

    ids = infos(release, "row_id")
    easy_first = [row_id for passes in (3, 2, 1) for row_id in ids[passes::5]]
    band = {"min_pass_rate": 0.1, "max_pass_rate": 0.9, "easy_first": True}
    for trainer in "v0", "v1":
        result = outcome(tmp_path, **MIX, **band, rollouts=str(tmp_path / trainer))
        fates = result.release.manifest.findings.curation.difficulty.rollouts
        assert fates["matched"] == sum(fates.values()) == 4 * len(ids)
        assert infos(result.release, "row_id") == easy_first
