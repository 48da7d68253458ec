"""A kind of task needs only its file in `pipelines/kinds`, and its scorer."""

import ast
import re
import sys

import pytest

from rlprep.pipelines import kinds
from rlprep.pipelines.build import build
from rlprep.pipelines.check.files import check_files
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.stages.preview import preview
from rlprep.pipelines.stages.propose import propose
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.recipe import Recipe
from rlprep_verl.grade import Grade
from rlprep_verl.registry import BUILT_IN, BuiltIn
from tests.pipelines.building import published, rejected
from tests.support.parts import CHECKOUT
from tests.support.upstream import write_jsonl

COLOUR = """
from rlprep.pipelines.kinds.base import Answer, Kind
from rlprep.pipelines.kinds.sample import Guess, mostly
from rlprep.schemas.row_rules import TRUTH, Rule

class Colour(Kind):
    name = "colour"
    ability = "painting"
    instruction = "Put the colour inside <answer> and </answer>."

    def identity(self, question, answer):
        return question.str.to_lowercase(), answer

    def rules(self, truth, meta):
        return (Rule("colour_has_hash", TRUTH, "is no colour", truth.str.starts_with("#")),)

    def answer(self, column):
        return Answer(super().answer(column).ground_truth.str.to_lowercase())

    def recognise(self, sample):
        fits = mostly(sample.texts, lambda text: text.startswith("#"))
        return Guess({"scorer": self.name}) if fits else None

KIND = Colour()
"""
PAIRS = [("Red?", "#F00"), ("RED?", "#f00"), ("Green?", "green"), ("Blue?", "#00z")]


def grade(response, task):
    return Grade(float(f"<answer>{task.reference}<" in response and "z" not in response), True)


@pytest.fixture
def colours(tmp_path, monkeypatch):
    (folder := tmp_path / "kinds").mkdir()
    (folder / "colour.py").write_text(COLOUR)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(folder)])
    monkeypatch.setitem(BUILT_IN, "colour", BuiltIn(grade, "answer_tags"))
    kinds.all_kinds.cache_clear()
    yield lambda pairs: str(
        write_jsonl(tmp_path / "colours.jsonl", [{"question": q, "answer": a} for q, a in pairs])
    )
    kinds.all_kinds.cache_clear()
    sys.modules.pop(f"{kinds.__name__}.colour", None)


def recipe(file):
    keys = {"question": "question", "answer": "answer", "scorer": "colour", "max_invalid": 1}
    return Recipe.model_validate(
        {"from": file, "name": "acme/colours", "store": f"{file}-store", **keys}
    )


def test_a_new_kind_is_built_and_checked_by_its_own_rules(colours):
    release = build(recipe(colours(PAIRS)), ThreadRunner()).release
    (row,) = published(release)
    assert (row["ability"], row["reward_model"]["ground_truth"]) == ("painting", "#f00")
    assert row["prompt"][0]["content"] == "Red? Put the colour inside <answer> and </answer>."
    reasons = {place: (reason, detail) for place, reason, detail in rejected(release)}
    assert [reasons[place][0] for place in (1, 2, 3)] == ["duplicate", "invalid", "unscorable"]
    assert "ground_truth is no colour" in reasons[2][1]
    report = check_files(release.train_files)
    assert [finding.fault.code for finding in report.findings] == ["needs_rlprep_verl"]


def test_a_new_kind_is_previewed(colours):
    rows = preview(recipe(colours(PAIRS)), 4).samples[0].rows
    assert [row.status for row in rows] == ["scores", "scores", "invalid", "unscorable"]


@pytest.mark.parametrize(("answer", "scorer"), [("#f00", "colour"), ("7", "number"), ("red", "qa")])
def test_new_dataset_recognises_a_new_kind_and_still_the_others(colours, answer, scorer):
    data = DatasetSpec.model_validate({"from": colours([("Which?", answer)])})
    assert propose(data).guess.keys["scorer"] == scorer


def test_every_built_in_scorer_has_a_kind_and_other_names_are_the_users():
    assert set(kinds.scorer_names(lambda kind: kind.is_built_in)) == set(BUILT_IN)
    assert kinds.kind_for("colour").is_own
    assert not kinds.is_installed("colour")


def name_tests(code):
    """The lines that import the scorers' names, or compare a scorer with one."""
    names = set(kinds.scorer_names())
    if not re.search(rf"BUILT_IN|MODEL|STOCK|SCORERS|['\"]({'|'.join(names)})['\"]", code):
        return  # Parsing every module would take a second.
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.alias) and node.name in ("BUILT_IN", "MODEL", "STOCK", "SCORERS"):
            yield node.lineno
        is_test = isinstance(node, ast.Compare | ast.Match) or (
            isinstance(node, ast.Call)
            and getattr(node.func, "attr", "") in ("eq", "ne", "eq_missing", "ne_missing", "is_in")
        )
        if is_test:
            constants = (each for each in ast.walk(node) if isinstance(each, ast.Constant))
            lines = [each.lineno for each in constants if each.value in names]
            if lines and any(word in ast.unparse(node) for word in ("scorer", "kind.name")):
                yield from lines


@pytest.mark.parametrize(
    "code", ["scorer in ('qa', 'x')", "info['scorer'].eq_missing('model')", "from a import STOCK"]
)
def test_a_test_of_a_scorers_name_would_be_noticed(code):
    assert list(name_tests(code)) == [1]


def test_no_module_outside_the_kinds_tests_a_scorers_name():
    found = [
        f"{path.relative_to(CHECKOUT)}:{line}"
        for folder in ("pipelines", "schemas", "flows", "src")
        for path in (CHECKOUT / folder).rglob("*.py")
        if path.parent.name != "kinds"
        for line in name_tests(path.read_text())
    ]
    assert found == []
