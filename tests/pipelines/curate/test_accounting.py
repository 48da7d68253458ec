"""Every input row is accounted for once, whichever steps a build takes."""

import json
import random
from collections import Counter
from itertools import product

import pytest

from rlprep.pipelines.curate import _IN_ORDER, steps_for
from rlprep.pipelines.curate.solutions import Solutions
from rlprep.pipelines.curate.step import StepContext
from rlprep.pipelines.stages.resolve import open_members
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.schemas.manifest import Reason
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import published
from tests.pipelines.curate.mixing import CHATML, dataset, dumped, infos, outcome
from tests.support.upstream import write_jsonl

pytestmark = pytest.mark.slow

STEPS = ("decontaminate", "near_dedup", "length", "difficulty", "mix")
SHAPING = ("where", "drop", "edits", "limit", "validation_share", "examples")
WORDS = [
    "apples",
    "pears",
    "bricks",
    "coins",
    "marbles",
    "stamps",
    "tickets",
    "beads",
    "shells",
    "ribbons",
]


def problem(dice):
    first, second, third = dice.sample(WORDS, 3)
    x, y = dice.sample(range(10, 999), 2)
    question = (
        f"A trader at the market has {x} {first} in one basket and {y} {second} in another basket, "
        f"and has no {third} at all. How many things does the trader have in the two baskets?"
    )
    return {"q": question, "a": str(x + y)}


def troubled(dice, known):
    """Sound rows, among rows that each step has a quarrel with."""
    rows = [problem(dice) for _ in range(20)]
    one, two, three = dice.sample(rows, 3)
    rows += [
        one,
        two | {"a": "1"},
        three | {"q": three["q"].replace("at all.", "at all!").lower()},
        {"q": "Count on. " * 60 + problem(dice)["q"], "a": "2"},
        problem(dice) | {"a": ""},
        problem(dice) | {"a": "many"},
        {"q": f"Skip this one. {problem(dice)['q']}", "a": "3"},
        {"q": f"As shown in the figure: {problem(dice)['q']}", "a": "4"},
        *dice.sample(known, 3),
    ]
    dice.shuffle(rows)
    return rows


def letter_tokenizer(folder):
    """Each letter is a token."""
    vocabulary = {letter: n for n, letter in enumerate("?abcdefghijklmnopqrstuvwxyz")}
    model = {"type": "BPE", "vocab": vocabulary, "merges": [], "unk_token": "?"}
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "chat_template": "{% for message in messages %}{{ message.content }}{% endfor %}",
    }
    write_jsonl(folder / "tokenizer.json", [{"version": "1.0", "added_tokens": [], "model": model}])
    return str(write_jsonl(folder / "tokenizer_config.json", [config]).parent)


def shaping_for(folder, steps, member, rows):
    """The keys that shape one dataset. Its edits and its example name rows that would stay."""
    keys = {
        "where": "question NOT LIKE 'Skip%'",
        "drop": "all",
        "edits": str(folder / "edits.jsonl"),
        "limit": 6,
        "validation_share": 0.2,
    }
    if {"edits", "examples"} & set(steps):
        shares = {"validation_share": 0.2} if "validation_share" in steps else {}
        plain = outcome(folder, **member, **shares, max_invalid=1, near_dedup=True).release
        asked = {row["q"] for row in rows}
        own = [row["extra_info"] for row in published(plain)]
        banned, fixed, solved, *_ = (info for info in own if info["question"] in asked)
        edits = [
            {"row_id": banned["row_id"], "action": "ban", "answer": None},
            {"row_id": fixed["row_id"], "action": "fix", "answer": "7"},
        ]
        write_jsonl(folder / "edits.jsonl", edits)
        keys["examples"] = [{"question": solved["question"], "response": "So."}]
    return {key: keys[key] for key in SHAPING if key in steps}


def recipe_for(folder, steps, seed):
    """Its keys, and the origin of each row that it reads."""
    dice = random.Random(seed)
    test, benchmark = ([problem(dice) for _ in range(2)] for _ in range(2))
    evaluation = "test" if "validation_share" in steps else "validation"
    inputs = {"a": {"train": troubled(dice, test + benchmark), evaluation: test}}
    if "mix" in steps:
        inputs["b"] = {"train": troubled(dice, inputs["a"]["train"])}
    members = [dataset(folder, name, **splits, instruction="") for name, splits in inputs.items()]
    members[0] |= {"test_share": 0.25} if seed % 3 == 0 and evaluation != "test" else {}
    sound = [row for row in inputs["a"]["train"] if row["q"][0] == "A" and row not in benchmark]
    members[0] |= shaping_for(folder, steps, members[0], sound)
    (folder / "benchmark.yaml").write_text(
        json.dumps(dataset(folder, "benchmark", [problem(dice)], test=benchmark))
    )
    turns = "".join(
        f"user\n{example['question']}\nassistant\n{example['response']}\n"
        for example in members[0].get("examples", ())
    )
    lines = [
        line
        for row in inputs["a"]["train"]
        for line in dumped(
            {"prompt": [{"content": row["q"]}], "reward_model": {"ground_truth": row["a"]}},
            dice.choices([0, 1], k=dice.randint(0, 4)),
            CHATML.replace("user\n", f"{turns}user\n"),
        )
    ]
    sizes = [{"rows": 3}, {"rows": dice.choice([5, 50]), "repeat": True}]
    options = {
        "decontaminate": {"decontaminate": str(folder / "benchmark.yaml")},
        "near_dedup": {"near_dedup": True},
        "length": {"tokenizer": letter_tokenizer(folder / "tokenizer"), "max_prompt_tokens": 400},
        "difficulty": {
            "rollouts": str(write_jsonl(folder / "1.jsonl", lines)),
            "min_pass_rate": 0.3,
            "min_rollouts": 2,
            "easy_first": dice.random() < 0.5,
        },
        "mix": {"mix": [member | size for member, size in zip(members, sizes, strict=False)]},
    }
    keys = {"name": "acme/a", "max_invalid": 1} | ({} if "mix" in steps else members[0])
    origins = [
        f"acme/{name}:default:{split}:{row}"
        for name, splits in inputs.items()
        for split, rows in splits.items()
        for row in range(len(rows))
    ]
    for step in steps:
        keys |= options.get(step, {})
    return keys, origins


COMBINATIONS = [
    tuple(step for step, is_on in zip(STEPS, flags, strict=True) if is_on)
    for flags in product([False, True], repeat=len(STEPS))
]
COMBINATIONS += [(key,) for key in SHAPING]
COMBINATIONS += [SHAPING, *((step, *SHAPING) for step in STEPS), STEPS + SHAPING]


@pytest.mark.parametrize("steps", COMBINATIONS, ids=lambda steps: "+".join(steps) or "none")
def test_each_row_is_published_or_rejected_once(tmp_path, steps):
    keys, origins = recipe_for(tmp_path, steps, seed=COMBINATIONS.index(steps))
    release = outcome(tmp_path, **keys).release
    seen = Counter()
    for name, split in release.manifest.splits.items():
        kept, lost = infos(release, "origin", name), list(read_rejected(release, [name])[1])
        assert (len(kept), Counter(row["reason"] for row in lost)) == (
            split.published,
            split.rejected,
        )
        assert split.read == len(kept) + len(lost)
        assert len(set(infos(release, "index", name))) == len(kept)
        assert all(row["detail"] for row in lost)
        seen.update([*set(kept), *(row["origin"] for row in lost)])
    assert seen == Counter(origins)
    members = mix.members if (mix := release.manifest.findings.curation.mix) else ()
    repeats = len(published(release)) - len(set(infos(release, "origin")))
    assert repeats == sum(member.repeated for member in members)


def test_those_builds_take_every_step_and_meet_every_reason(tmp_path):
    keys, _ = recipe_for(tmp_path, STEPS + SHAPING, seed=7)
    recipe = Recipe.model_validate(keys)
    steps = steps_for(StepContext(recipe, open_members(recipe, tmp_path), tmp_path))
    # `run_solutions` needs the sandbox, so its rows are accounted for in tests/real.
    assert list(map(type, steps)) == [step for step in _IN_ORDER if step is not Solutions]
    assert set(outcome(tmp_path, **keys).release.manifest.splits["train"].rejected) == set(Reason)
