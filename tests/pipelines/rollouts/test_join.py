"""The join by prompt gives what a plain, slow oracle gives, on seeded rows and dumps."""

import json
from collections import Counter
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.rollouts import prompt_index, staged_rows
from rlprep.pipelines.rollouts.dumps import pin_dumps
from rlprep.pipelines.rollouts.pass_rates import tally
from rlprep.pipelines.rollouts.staged_rows import StagedRows
from rlprep.pipelines.staging import spill
from tests.pipelines.rollouts.oracle import Oracle

WORDS = (
    *("a", "b?", "aaaaaaaaaaaa", "What is 2 + 2?", "Think step by step, then answer.", "\n", "\0"),
    *(
        "user",
        "assistant",
        "<|end|>",
        "<image>",
        "\x1c",
        "\xa0",
        "\ufb01ve",
        "\U0001f600",
        "e\u0301",
    ),
)
# Each has what opens a turn, what closes it, and the generation prompt.
TEMPLATES = (
    ("{role}\n", "\n", "assistant\n"),
    ("<|{role}|>", "", "<|Assistant|><think>\n"),
    ("[INST] ", " [/INST]", ""),
    ("", "", ""),
    ("", "\n", "### Response:"),
    ("Il cliente chiede: ", " ", "Il bot risponde:"),
    ("{role}: ", " ", "a" * 30),
)
ODD_LINES = (b"", b" \t", b'{"input": "a', b"\xff{}", b"[1]", b"null", b"{} {}", b"-NaN", b"[1,]")


def words(random, most=4):
    return " ".join(random.choices(WORDS, k=random.randint(1, most)))


def make_rows(random):
    opening, ending = (random.choice(["", "", words(random, 8)]) for _ in range(2))
    rows, texts = [], [words(random)]
    for number in range(25):
        old, new = random.choice(texts), words(random)
        texts.append(random.choice([new, new, old, old + new, new + old]))
        roles = random.choice([[], [], ["system"], ["user", "assistant"]])
        prompt = [{"role": role, "content": words(random)} for role in roles]
        prompt.append({"role": "user", "content": opening + texts[-1] + ending})
        prompt += [{"role": "assistant", "content": "a"}] * (random.random() < 0.05)
        row_id = str(random.choice([number] * 9 + [0]))
        row = {"prompt": prompt, "truth": random.choice(["1", "1", "1 2"]), "row_id": row_id}
        rows.append(row | {"is_training": random.random() < 0.9})
    return rows


def make_lines(random, rows):
    opens, closes, last = random.choice(TEMPLATES)
    lines = []
    for number, row in enumerate(random.choices(rows, k=50)):
        said = [dict(message) for message in row["prompt"][random.choice([0, 0, 0, -1]) :]]
        said[-1]["content"] += random.choice([""] * 8 + [words(random), "\ud800"])
        record = {
            "input": "".join(opens.format(**m) + m["content"] + closes for m in said) + last + " ",
            "gts": random.choice([row["truth"]] * 8 + ["12", "3"]),
            "score": random.choice([0, 1, 0.1, 1.0, None]),
            "uid": random.choice(["x", f"s_{number // 3}_{number}"]),
        } | random.choice([{}] * 9 + [{"reward": float("nan")}])
        lines.append(random.choice([b""] * 9 + [b"\xef\xbb\xbf"]) + json.dumps(record).encode())
        lines += random.sample(ODD_LINES, k=random.random() < 0.1)
    return lines


def staged(rows, folder):
    table = pa.Table.from_pylist(
        [
            {
                "prompt": row["prompt"],
                "reward_model": {"ground_truth": row["truth"]},
                "extra_info": {"row_id": row["row_id"], "scorer": "number"},
            }
            for row in rows
        ]
    )
    return StagedRows([spill(folder, table[:10]), spill(folder, table[10:])])


def expected(oracle, files):
    fates, examples, counts = Counter(), {}, np.zeros((len(oracle.rows), 2, 2), int)
    for name, lines in files.items():
        for fate, record, problem in oracle.outcomes(lines):
            fates[fate] += 1
            if fate == "unreadable":
                examples.setdefault(fate, f"line {record} of {name}")
                continue
            examples.setdefault(fate, f"in {name}, ending {excerpt(record['input'][-160:], 160)!r}")
            if fate == "matched":
                counts[problem, int("reward" in record), int(record["score"] > 0.5)] += 1
    for training, validation in counts:
        if training.any():
            fates.update(matched=-validation.sum(), validation=validation.sum())
        else:
            training += validation
    return +fates, examples, counts[oracle.problems, 0].tolist()


def check(seed, folder, monkeypatch):
    random = Random(seed)
    if seed % 2:
        monkeypatch.setattr(prompt_index, "_CHARS_AT_ONCE", 500)
        monkeypatch.setattr(staged_rows, "_BYTES_AT_ONCE", 10_000)
        monkeypatch.setattr(staged_rows, "_REMEMBERED", 20)
    rows = make_rows(random)
    files = {str(folder / f"{n}.jsonl"): make_lines(random, rows) for n in range(2)}
    for n, lines in enumerate(files.values()):
        (folder / f"{n}.jsonl").write_bytes(b"\n".join(lines))
    dumps = pin_dumps(list(files), folder)
    is_training = np.array([row["is_training"] for row in rows])
    found = tally(dumps, staged(rows, folder), is_training, ())
    counts = np.stack([found.rollouts - found.passes, found.passes], axis=1).tolist()
    named = {dump.name: lines for dump, lines in zip(dumps, files.values(), strict=True)}
    return (+Counter(found.fates), found.examples, counts), expected(Oracle(rows), named)


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 80))]
)
def test_the_join_agrees_with_the_oracle(seed, tmp_path, monkeypatch):
    found, wanted = check(seed, tmp_path, monkeypatch)
    assert found == wanted
