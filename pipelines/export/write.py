"""Writing a release's rows for another trainer, or for supervised fine-tuning."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.export import sft
from rlprep.pipelines.export.folder import ExportRecord, put_in_place, replaceable, staging
from rlprep.pipelines.export.reward import RewardOptions, reward_keywords
from rlprep.pipelines.export.trainers import TRAINERS, Trainer, Written, dataset_card, most_images
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.staging import scratch_folder
from rlprep.pipelines.store.frames import parquet_files
from rlprep.pipelines.store.parquet import parquet_writer
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import Document
from rlprep_verl.adapters.scoring import KEYWORDS

Target = Literal["trl", "openrlhf", "slime", "skyrl", "sft"]

_SFT = Trainer(
    "SFT",
    lambda rows: rows,
    sft.launch_lines,
    dataset_card,
    carries_images=True,
    misreads=r"[\[*?]|::|\$\{",
)


class Export(Document):
    """What `rlprep export --json` prints."""

    release: str
    target: str
    folder: Path
    files: dict[str, Path]
    rows: dict[str, int]
    left_out: dict[str, dict[str, int]]
    """For each split, how many rows have no SFT target, by cause."""
    reward_kwargs: dict[str, Any]
    launch: str
    """Lines for a shell, in which $MODEL is the model to train. Empty without training rows."""
    notes: list[str]


def write_export(
    release: Release,
    folder: Path,
    target: Target,
    options: RewardOptions,
    *,
    scorers: Sequence[str] = (),
    scorer_files: Sequence[str] = (),
    rollouts: Sequence[str] = (),
) -> Export:
    trainer = _SFT if target == "sft" else TRAINERS[target]
    _check_carried(release, trainer)
    scorer, keywords = None, dict[str, Any]()
    if target != "sft":
        if rollouts:
            raise UsageError("--rollouts gives the targets of --for sft. Leave it out.")
        keywords, notes = reward_keywords(release, options, scorers, scorer_files)
    elif scorer_files or options != RewardOptions():
        raise UsageError(
            "SFT has no reward function to set. It takes --rollouts and --scorer, and a judge "
            "from RLPREP_JUDGE_ENDPOINT and RLPREP_JUDGE_MODEL."
        )
    else:
        scorer = RowScorer(release, scorers)
        notes = [f"No row was built with the scorer {name}." for name in scorer.unused]

    files = {split: folder / f"{split}.parquet" for split in release.manifest.splits}
    rows, causes, images = dict.fromkeys(files, 0), {s: Counter[str]() for s in files}, 0
    with staging(folder) as work:
        side_files = trainer.side_files(_written(release, folder, {}, 0))
        replaceable(folder, [*(path.name for path in files.values()), *side_files])
        for split, path in files.items():
            with scratch_folder() as scratch:
                tables = (
                    sft.sft_rows(release, split, rollouts, scorer, scratch, causes[split])
                    if scorer
                    else _tables(release, split)
                )
                rows[split], most = _write(map(trainer.shape, tables), work / path.name, release)
            images = max(images, most)
        if not any(rows.values()):
            counted = sum(causes.values(), Counter[str]()).most_common()
            why = "".join(f" {count:,}: {cause}." for cause, count in counted)
            raise DataError(
                f"Every row of {release.label} is left out, so nothing is written.{why} "
                "--rollouts can give rows their targets."
            )
        files = {split: path for split, path in files.items() if (work / path.name).exists()}
        if rollouts and not any(sft.uses_rollouts(work / path.name) for path in files.values()):
            notes.append(
                "No target is from --rollouts. One is used only for a row with no sound solution, "
                "if it has that row's row_id and passes."
            )
        written = _written(release, folder, {s: p for s, p in files.items() if rows[s]}, images)
        for name, text in trainer.side_files(written).items():
            (work / name).write_text(text, encoding="utf-8")
        left_out = {split: dict(counts.most_common()) for split, counts in causes.items() if counts}
        record = ExportRecord(release=release.label, target=target, rows=rows, left_out=left_out)
        put_in_place(work, record)
    return Export(
        **record.model_dump(include={"release", "target", "rows", "left_out"}),
        folder=folder,
        files=files,
        reward_kwargs=keywords,
        launch=_launch(trainer, written, keywords),
        notes=[*notes, *_notes(release, trainer, written)],
    )


def _check_carried(release: Release, trainer: Trainer) -> None:
    features = release.manifest.features
    if "tools" in features:
        raise DataError(
            f"{release.label} has rows for verl's tool agent, which {trainer.title} can't run. "
            "Train it in verl, or build a release without those rows."
        )
    if "images" in features and not trainer.carries_images:
        able = " or ".join(name for name, each in TRAINERS.items() if each.carries_images)
        raise DataError(
            f"{release.label} has images, which an export for {trainer.title} can't carry. "
            f"Export it for {able}, or build a release without those rows."
        )
    if any(kind_for(name).needs_reward_model for name in release.manifest.scorer_names):
        raise DataError(
            f"{release.label} has rows that need a reward model, and an export scores by rule. "
            "Train it in verl, or build a release without those rows."
        )


def _tables(release: Release, split: str) -> Iterator[pa.Table]:
    for parquet in parquet_files(release, release.split(split).shards):
        yield from map(parquet.read_row_group, range(parquet.num_row_groups))


def _write(tables: Iterator[pa.Table], path: Path, release: Release) -> tuple[int, int]:
    """Returns the number of rows, and the most images that one of them has."""
    writer, rows, images = None, 0, 0
    with ExitStack() as stack:
        for table in tables:
            named = table.append_column("release", pa.repeat(release.label, len(table)))
            writer = writer or stack.enter_context(parquet_writer(path, named.schema))
            if len(named):
                writer.write_table(named)
            rows, images = rows + len(named), max(images, most_images(named))
    return rows, images


def _written(release: Release, folder: Path, files: Mapping[str, Path], images: int) -> Written:
    train = {split: files[split] for split in release.train_splits if split in files}
    held = {split: path for split, path in files.items() if split not in train}
    val = {split: held[split] for split in release.val_splits if split in held}
    return Written(folder, train, val, held, images)


def _launch(trainer: Trainer, written: Written, keywords: Mapping[str, Any]) -> str:
    if not written.train:
        return ""
    setting = [f"{KEYWORDS}={shlex.quote(json.dumps(keywords))}"] if keywords else []
    return " \\\n  ".join([*setting, *trainer.command(written)])


def _notes(release: Release, trainer: Trainer, written: Written) -> Iterator[str]:
    yield from trainer.notes
    if not written.train:
        yield "The export has no training rows, so there is nothing to launch."
    if len(written.train) > 1 and trainer in (_SFT, TRAINERS["slime"]):
        yield f"The lines train on one of the training splits: {next(iter(written.train))}."
    if found := re.search(trainer.misreads, str(written.folder)):
        yield f"{trainer.title} may misread a path that holds {found[0]!r}. Rename the folder."
    if (difficulty := release.findings.curation.difficulty) and difficulty.easy_first:
        yield "The rows run from easy to hard. To keep that order, switch off shuffling."
