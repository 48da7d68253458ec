"""Rows for supervised fine-tuning: each prompt, with a target as the assistant's last turn."""

import json
import shlex
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rlprep.pipelines.errors import DataError, ServiceError, full_tmpdir_errors
from rlprep.pipelines.export.sft_targets import NoTargetError, Targets
from rlprep.pipelines.export.trainers import DECODED_IMAGES, Written
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.rollouts.dumps import pin_dumps
from rlprep.pipelines.rollouts.read import Rollout, read_rollouts
from rlprep.pipelines.rows.examples import META_KEY
from rlprep.pipelines.runner import worker_count
from rlprep.pipelines.store.frames import parquet_files
from rlprep.pipelines.store.release import Release
from rlprep.schemas.row import IMAGES, MESSAGE
from rlprep_verl import ScorerError
from rlprep_verl.grade import BrokenTestError
from rlprep_verl.registry import read_meta

Row = dict[str, Any]

_BATCH_ROWS = 256
_TEXTS = ("data_source", "row_id", "dataset_version", "target_from")
_SCHEMA = pa.schema({"messages": pa.list_(MESSAGE), **dict.fromkeys(_TEXTS, pa.string())})
_WITH_IMAGES = pa.schema([*_SCHEMA, pa.field("images", IMAGES)], {"huggingface": DECODED_IMAGES})
# verl needs the tag. TRL places the images itself, and would train on the tag as text.
_WITHOUT_TAGS = (
    '# rows = rows.map(lambda turns: {"messages": [m | {"content": m["content"]'
    '.replace("<image>", "")} for m in turns]}, input_columns="messages")'
)
_BEST_RESPONSES = "SELECT response FROM rollouts WHERE id = ? ORDER BY score DESC, rowid LIMIT 64"


def sft_rows(
    release: Release,
    split: str,
    rollouts: Sequence[str],
    scorer: RowScorer,
    scratch: Path,
    left_out: Counter[str],
) -> Iterator[pa.Table]:
    """The rows that have a target, in order. `left_out` counts the others by cause."""
    # With no name, SQLite keeps the database in a temporary file.
    with closing(sqlite3.connect("")) as db, ThreadPoolExecutor(worker_count()) as pool:
        with full_tmpdir_errors():
            _load(db, rollouts, scratch)
        for batch in _batches(release, split):
            rows = batch.to_pylist()
            ids = ([row["extra_info"]["row_id"]] for row in rows)
            responses = [[text for (text,) in db.execute(_BEST_RESPONSES, key)] for key in ids]
            waits = not all(kind_for(r["extra_info"]["scorer"]).reads_short_answer for r in rows)
            made = list((pool.map if waits else map)(partial(_made, scorer), rows, responses))
            left_out.update(each for each in made if isinstance(each, str))
            schema = _WITH_IMAGES if "images" in batch.schema.names else _SCHEMA
            yield pa.Table.from_pylist([each for each in made if isinstance(each, dict)], schema)


def launch_lines(written: Written) -> list[str]:
    train = str(next(iter(written.train.values())))
    lines = [
        "# verl",
        "torchrun --standalone --nproc_per_node=1 -m verl.trainer.sft_trainer "
        f"{shlex.quote('data.train_files=' + json.dumps(train, ensure_ascii=False))} "
        'model.path="$MODEL" trainer.logger=console',
        "# TRL, in Python",
        f'# rows = datasets.load_dataset("parquet", data_files={train!r}, split="train")',
        *([_WITHOUT_TAGS] if written.most_images else []),
        "# trl.SFTTrainer(MODEL, train_dataset=rows).train()",
    ]
    return ["\n".join(lines)]


def uses_rollouts(file: Path) -> bool:
    with file.open("rb") as data:
        batches = pq.ParquetFile(data).iter_batches(columns=["target_from"])
        return any("rollout" in batch["target_from"].to_pylist() for batch in batches)


def _batches(release: Release, split: str) -> Iterator[pa.RecordBatch]:
    for file in parquet_files(release, release.split(split).shards):
        yield from file.iter_batches(_BATCH_ROWS)


def _load(db: sqlite3.Connection, places: Sequence[str], scratch: Path) -> None:
    db.execute("CREATE TABLE rollouts (id, score, response)")
    db.execute("CREATE INDEX by_id ON rollouts (id)")
    is_usable = not places
    for dump in pin_dumps(places, scratch):
        for each in read_rollouts(dump):
            if isinstance(each, Rollout) and each.row_id and each.response:
                is_usable = True
                if each.finish_reason != "length":
                    with suppress(UnicodeEncodeError):  # Parquet can't hold a lone surrogate.
                        values = (each.row_id, each.score, each.response)
                        db.execute("INSERT INTO rollouts VALUES (?, ?, ?)", values)
    if not is_usable:
        raise DataError(
            "No rollout has both a row_id and a response. Give --rollouts the output of "
            "`rlprep profile`, or the dumps of a run that used rlprep's reward function."
        )


def _made(scorer: RowScorer, row: Row, responses: list[str]) -> Row | str:
    """The row for fine-tuning, or why there is none."""
    info = row["extra_info"]
    if cause := scorer.why_not(info["scorer"]):
        return cause.rstrip(".")
    try:
        target, origin = _target(Targets(row, scorer), responses)
    except NoTargetError as error:
        return str(error)
    except BrokenTestError:
        return "one of the row's tests is broken"
    except ScorerError as error:
        raise ServiceError(f"Can't score the target of row {info['row_id']}: {error}") from error
    if "images" in row and ("<image>" in target or "<video>" in target):
        return "the target has a tag that verl would take for an image or a video"
    # verl trains on every assistant turn, so it would learn the worked examples once for each row.
    prompt, examples = row["prompt"], read_meta(info["meta"]).get(META_KEY) or ()
    start = next((n for n, message in enumerate(prompt) if message["role"] != "system"), 0)
    turns = [*prompt[:start], *prompt[start + 2 * len(examples) :]]
    messages = [*turns, {"role": "assistant", "content": target}]
    return {**row, **info, "messages": messages, "target_from": origin}


def _target(targets: Targets, responses: list[str]) -> tuple[str, str]:
    try:
        return targets.from_solution(), "solution"
    except NoTargetError as error:
        for response in dict.fromkeys(responses):
            with suppress(NoTargetError):
                return targets.from_rollout(response), "rollout"
        raise NoTargetError(f"{error}, and no rollout passes" if responses else error) from None
