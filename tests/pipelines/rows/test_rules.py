"""`build` and `check` apply the same row rules, and so agree on which rows are at fault."""

import io

import polars as pl
import pytest
from PIL import EpsImagePlugin, Image

from rlprep.pipelines.build import build
from rlprep.pipelines.check.files import check_files
from rlprep.pipelines.check.rows import row_faults
from rlprep.pipelines.rows.optional_columns import image_defect
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.stages.preview import preview
from rlprep.schemas.recipe import Recipe
from rlprep.schemas.row_rules import Rule
from tests.pipelines.building import GSM8K, indexes, rejected
from tests.support.upstream import write_parquet


def png(size=(40, 40), kind="png"):
    Image.effect_noise(size, 50).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def row(*said, truth="2", images=(), **fields):
    return {
        "data_source": GSM8K,
        "prompt": [{"role": role, "content": content} for role, content in said],
        "reward_model": {"style": "rule", "ground_truth": truth},
        "images": [{"bytes": data, "path": "a.png"} for data in images],
    } | fields


ASK, LOOK, PNG = ("user", "1 + 1?"), ("user", "<image>How many?"), png()
# Each row with the code that `check` gives it, and the reason why `build` rejects it.
ROWS = {
    "plain": (row(ASK), None, None),
    "dialogue": (row(("system", "Hm."), ASK, ("assistant", "3"), ("tool", "No."), ASK), None, None),
    "image": (row(LOOK, images=[PNG]), None, None),
    "tag as text": (row(LOOK), None, None),
    "assistant last": (row(ASK, ("assistant", "Well,")), "answered_prompt", None),
    "developer": (row(("developer", "Hm."), ASK), "odd_role", "role is not one of"),
    "human": (row(("human", "1 + 1?")), "odd_role", "role is not one of"),
    "no role": (row((None, "Hm."), ASK), "null_message", "role is not one of"),
    "no content": (row(("system", None), ASK), "null_message", "content is missing"),
    "blank content": (row(("system", " "), ASK), "blank_prompt", "content is missing"),
    "no user": (row(("tool", "Hm.")), "no_user_message", "no user message"),
    "no messages": (row(), "empty_prompt", "missing or empty"),
    "no prompt": (row(prompt=None), "null_prompt", "prompt is missing"),
    "no truth": (row(ASK, truth=None), "null_truth", "was not found"),
    "blank truth": (row(ASK, truth=" "), "empty_truth", "was not found"),
    "no tag": (row(ASK, images=[PNG]), "tag_count", "1 of them, but the prompt has 0"),
    "video tag": (row(("user", "<image><video>?"), images=[PNG]), "tag_count", "has <video>"),
    "cut image": (row(LOOK, images=[PNG[:200]]), "bad_image", "images[0] can't be decoded"),
    "image path": (row(LOOK, images=[None]), "bad_image", "images[0] has no bytes"),
    "thin image": (row(LOOK, images=[png((2, 401))]), "thin_image", "2 by 401 pixels"),
    "200 to 1": (row(LOOK, images=[png((400, 2), "jpeg")]), None, None),
    "PostScript": (row(LOOK, images=[png(kind="eps")]), "bad_image", "a format that rlprep opens"),
    "form feed in the truth": (row(ASK, truth="\frac{1}{2}"), "lost_backslash", "lost a backslash"),
    "tab in the prompt": (row(("user", "1 \times 2?")), "lost_backslash", None),
    "templated": (row(("user", "<|im_start|>user\n1 + 1?<|im_end|>")), "templated_prompt", None),
}


def recipe_for(file):
    keys = {"name": "acme/rows", "max_invalid": 1, "store": str(file.with_name("store"))}
    return Recipe.model_validate({"from": str(file), **keys})


def codes(file, place):
    findings = check_files([str(file)]).findings
    return [f.fault.code for f in findings if place in f.rows and f.fault.code != "refused_truth"]


@pytest.mark.parametrize(("tried", "code", "reason"), ROWS.values(), ids=ROWS)
def test_build_and_check_give_a_row_one_verdict(tmp_path, tried, code, reason):
    sound = row(("user", "<image>Sound?"), images=[PNG])
    file = write_parquet(tmp_path / "rows.parquet", [sound, tried])
    release = build(recipe_for(file), ThreadRunner()).release
    assert (codes(file, 0), codes(file, 1)) == ([], [code] if code else [])
    if reason:
        ((place, _, detail),) = rejected(release)
        assert place == 1
        assert reason in detail
    else:
        assert indexes(release) == [0, 1]


def test_a_prompt_that_ends_with_the_assistant_is_previewed_with_a_warning(tmp_path):
    file = write_parquet(tmp_path / "rows.parquet", [ROWS["image"][0], ROWS["assistant last"][0]])
    sound, answered = preview(recipe_for(file), 2).samples[0].rows
    assert "assistant" not in sound.detail
    assert answered.status == "scores"
    assert "ends with the assistant's own message" in answered.detail


def test_postscript_never_reaches_its_plugin(monkeypatch):
    opened = []
    data = png(kind="eps")
    monkeypatch.setattr(EpsImagePlugin.EpsImageFile, "_open", opened.append)
    assert image_defect(data)
    assert row_faults([row(LOOK, images=[data])], decodes_images=False)
    assert not opened


def test_check_words_a_rule_that_it_has_never_heard_of(monkeypatch):
    rule = Rule("images_are_new", "prompt", "is too short. Say more", pl.col("prompt").is_null())
    monkeypatch.setattr("rlprep.pipelines.check.rows.VERL_RULES", (rule,))
    ((fault,),) = row_faults([row(ASK)], decodes_images=False).values()
    assert (fault.code, fault.message, fault.remedy) == (rule.name, "It is too short.", "Say more.")


def test_check_tells_rows_apart_by_their_context(tmp_path):
    def tool(image):
        return {"extra_info": {"tools_kwargs": {"bash": {"create_kwargs": {"image": image}}}}}

    def found(*rows):
        return codes(write_parquet(tmp_path / "rows.parquet", list(rows)), 1)

    program = "```\nif x:\n    a()\n{}b()\n```"
    assert not found(row(ASK, **tool("a")), row(ASK, **tool("b")))
    assert not found(*(row(("user", program.format(" " * n)), truth=str(n)) for n in (0, 4)))
    assert found(row(("system", "Be brief."), ASK), row(ASK)) == ["duplicate"]
