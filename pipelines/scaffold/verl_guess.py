"""Guessing the scorer of rows that are in verl's format already."""

from dataclasses import replace

from rlprep.pipelines.kinds import has_short_answers, kind_for, recognise, scorer_list
from rlprep.pipelines.kinds.sample import Guess, cell
from rlprep.pipelines.scaffold.look import Look
from rlprep.pipelines.scaffold.ungradable import ungradable
from rlprep.schemas.row_rules import TRUTH
from rlprep_verl.registry import scorer_for
from rlprep_verl.stock import stock_verl_scores


def guess_for_verl_rows(look: Look) -> Guess:
    result, causes = Guess(is_verl=True), []
    for row in look.rows:
        source, truth = str(row.get("data_source")), cell(row, TRUTH)
        if cell(row, "extra_info.scorer") or cell(row, "reward_model.style") == "model":
            continue
        kind = kind_for(scorer_for(source))
        if isinstance(truth, dict | list) and not kind.reads_structures:
            causes.append("The ground truth is structured")
        elif kind.is_stock and not stock_verl_scores(source):
            causes.append("No scorer knows this data_source")
    if not causes:
        return result
    # One scorer would replace those that some of the rows have.
    if len(causes) == len(look.rows) and (whole := _for_structured_truths(look)):
        return whole
    sample = look.sample({"answer": _plain_truth(look)} if len(causes) == len(look.rows) else {})
    advice = ungradable(look, sample)
    found = recognise(sample)
    is_settled = found and found.keys.keys() == {"scorer"} and not (advice or found.open)
    if found and is_settled and has_short_answers(found):
        result.keys = found.keys
    else:
        choose = f"{causes[-1]}. Choose {scorer_list()}, or one of your own."
        result.open["scorer"] = advice or choose
    return result


def _for_structured_truths(look: Look) -> Guess | None:
    """The prompts are finished, so the user is asked if a kind would change them."""
    keys = {"question": "prompt", "answer": TRUTH}
    rows = [{name: cell(row, name) for name in keys.values()} for row in look.rows]
    found = recognise(replace(look, rows=rows).sample(keys))
    if not found or has_short_answers(found):
        return None
    advice = list(found.open.values())
    if found.keys.get("question", "prompt") != "prompt":
        advice.append("The tests call a function that the prompts don't name. Should they?")
    scorer = {"scorer": found.keys["scorer"]}
    return Guess(scorer, {"scorer": advice[0]} if advice else {}, is_verl=True)


def _plain_truth(look: Look) -> str:
    """Where the answer is. An object's `target` is one only if no other field adds to the task."""
    objects = [truth for truth in look.values(TRUTH) if isinstance(truth, dict)]
    if not objects:
        return TRUTH
    is_plain = all(
        truth.keys() <= {"target", "question"} and isinstance(truth.get("target"), str | list)
        for truth in objects
    )
    return f"{TRUTH}.target" if is_plain else ""
