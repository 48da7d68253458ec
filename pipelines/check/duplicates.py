"""Finding duplicate prompts from 16 bytes of digests for each row."""

import hashlib
import unicodedata
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rlprep.pipelines.check.faults import EXAMPLES, Fault, FaultReport
from rlprep.pipelines.check.rows import part
from rlprep.pipelines.rows.context import context_of
from rlprep.pipelines.source import Record

_KINDS = {
    "duplicate": (
        "The prompt repeats an earlier one (the first: row {row}).",
        "If the weight isn't meant, drop them. An rlprep build keeps one of each.",
    ),
    "conflict": (
        "The prompt stands earlier with another ground truth (the first: row {row} of {file}).",
        "Decide which is right. An rlprep build rejects both in a training split.",
    ),
    "overlap": (
        "The prompt is also in another file (the first: row {row} of {file}).",
        "If one is for training and the other for evaluation, drop them from training.",
    ),
}


def digests(row: Record) -> bytes:
    """The digests of the problem and of its answer, or zeros for a row without a prompt."""
    if not row.get("prompt"):
        return bytes(16)
    prompt, truth = row["prompt"], part(row, "reward_model").get("ground_truth")
    problem = [prompt, row.get("images") or None]
    if isinstance(prompt, list) and all(map(_is_plain, prompt)):
        turns = [message for message in prompt if message["role"] != "system"]
        tools = part(row, "extra_info").get("tools_kwargs")
        question = "\n\n".join(message["content"] for message in turns)
        context = context_of(prompt, question, tools, [truth, row.get("data_source")])
        problem = [turns, problem[1], context.message_details, context.tools, context.code]
    return _digest(problem) + _digest(truth)


def _is_plain(message: object) -> bool:
    fields = message if isinstance(message, dict) else {}
    return all(isinstance(fields.get(key), str) for key in ("role", "content"))


def _digest(value: object) -> bytes:
    digest = hashlib.blake2b(digest_size=8)
    for piece in _pieces(value):
        digest.update(piece + b"\0")
    return digest.digest()


def _pieces(value: object) -> Iterator[bytes]:
    if isinstance(value, dict):
        # An image is its bytes, whatever its file was called.
        for key in ["bytes"] if value.get("bytes") else sorted(value):
            yield from _pieces(value[key])
    elif isinstance(value, list):
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, bytes):
        yield value
    elif value is not None:
        yield " ".join(unicodedata.normalize("NFC", str(value)).split()).encode(errors="replace")


def repeats(files: Mapping[str, bytearray]) -> Iterator[FaultReport]:
    """Finds repeats in each file's `digests`, which are in the order of its rows."""
    if not files:
        return
    names = list(files)
    keys = pl.concat(
        pl.DataFrame(
            np.frombuffer(rows, np.uint64).reshape(-1, 2), ["problem", "answer"], orient="row"
        )
        .with_row_index("row")
        .with_columns(file=pl.lit(place, pl.UInt32))
        for place, rows in enumerate(files.values())
    ).filter(pl.col("problem") != 0, pl.col("problem").is_duplicated())
    first = pl.col("file", "row", "answer").first().over("problem").name.prefix("first_")
    own_first = pl.col("row").first().over("problem", "file")
    is_conflict = pl.col("answer") != pl.col("first_answer")
    is_duplicate = ~is_conflict & (pl.col("row") != own_first)
    keys = keys.with_columns(first).with_columns(
        first_row=pl.when(is_duplicate).then(own_first).otherwise("first_row"),
        kind=pl.when(is_conflict)
        .then(pl.lit("conflict"))
        .when(is_duplicate)
        .then(pl.lit("duplicate"))
        .when(pl.col("file") != pl.col("first_file"))
        .then(pl.lit("overlap")),
    )
    for (file, kind), rows in keys.drop_nulls().group_by("file", "kind", maintain_order=True):
        words, remedy = _KINDS[kind]
        message = words.format(row=rows["first_row"][0], file=names[rows["first_file"][0]])
        fault = Fault(kind, None, "prompt", message, remedy)
        yield FaultReport(names[file], fault, rows.height, tuple(rows["row"].head(EXAMPLES)))
