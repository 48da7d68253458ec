"""Small datasets of a user's own, their mixes, and rollouts of their rows."""

import uuid
from collections import Counter

from rlprep.pipelines.build import build
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import published
from tests.support.upstream import write_jsonl

CHATML = "system\nYou are helpful.\nuser\n{}\nassistant\n"


def sums(start, count):
    return [{"q": f"What is {n} plus 1?", "a": str(n + 1)} for n in range(start, start + count)]


def dataset(folder, name, train, **keys):
    """A recipe's keys for these rows. `test` and `validation` are rows too."""
    splits = {"train": train} | {s: keys.pop(s) for s in ("test", "validation") if s in keys}
    files = {s: str(write_jsonl(folder / name / f"{s}.jsonl", rows)) for s, rows in splits.items()}
    own = {"name": f"acme/{name}", "from": files, "question": "q", "answer": "a"}
    return own | {"scorer": "number"} | keys


def outcome(folder, **keys):
    """In a new store, unless one is given."""
    defaults = {"name": "acme/mix", "store": str(folder / uuid.uuid4().hex)}
    return build(Recipe.model_validate(defaults | keys), ThreadRunner())


def mixed(folder, *members, **keys):
    return outcome(folder, mix=members, **keys).release


def infos(release, key, split="train"):
    return [row["extra_info"][key] for row in published(release, split)]


def shares(release, split="train"):
    return Counter(row["data_source"] for row in published(release, split))


def dumped(row, scores, template=CHATML, **more):
    """The lines of a dump that has no `row_id`."""
    line = {
        "input": template.format(row["prompt"][-1]["content"]),
        "output": "So.",
        "gts": row["reward_model"]["ground_truth"],
        "step": 1,
    }
    return [line | {"score": score} | more for score in scores]
