"""A profile from start to end: choosing rows, refusing what can't be scored, and summing up."""

import asyncio
import sqlite3
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pyarrow as pa

from rlprep.pipelines.errors import DataError, UsageError, counted, first_line, local_only
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.profile.folder import ARRIVED, FAILURES, open_folder
from rlprep.pipelines.profile.ledger import Ledger
from rlprep.pipelines.profile.sampling import Sampling, info_column, uses_tools
from rlprep.pipelines.profile.server import Server, sampling_settings
from rlprep.pipelines.runner import Progress, worker_count
from rlprep.pipelines.store.frames import parquet_files
from rlprep.pipelines.store.release import Release
from rlprep.pipelines.tokens.tools import read_tools
from rlprep.schemas.profile import ProfileOptions, ProfileSummary
from rlprep_verl import ScorerError

_BATCH_ROWS = 256
_JUDGE_REQUESTS = 32
_REPORT_SECONDS = 0.5
_TRIAL = "```python\npass\n```\nAnswer: a trial"


def profile_release(
    release: Release, options: ProfileOptions, progress: Progress
) -> ProfileSummary:
    """If the run is incomplete, the summary has an `error`."""
    try:
        with closing(Ledger()) as ledger:
            return _profile(release, options, ledger, progress)
    except (OSError, sqlite3.OperationalError) as error:
        raise DataError(
            f"Can't write in {options.output}, or in $TMPDIR: {first_line(error)}. Make room or "
            "choose another --output. What the folder holds can be resumed."
        ) from error


def _profile(
    release: Release, options: ProfileOptions, ledger: Ledger, progress: Progress
) -> ProfileSummary:
    splits = list(options.split or release.train_splits)
    tools = read_tools(str(options.tools)) if options.tools else None
    scoring = options.model_dump(include={"strict", "opens_think"})
    server, scorer = Server(options), RowScorer(release, options.scorer, **scoring)
    columns = ["extra_info.row_id", "extra_info.scorer", "agent_name"]
    keys = (
        (row["extra_info"]["row_id"], row["extra_info"]["scorer"], uses_tools(row))
        for batch in _batches(release, splits, columns)
        for row in batch.to_pylist()
    )
    if not (groups := ledger.choose(keys, options.seed, options.limit)):
        raise UsageError(
            f"{release.label} has no rows to sample there. Give --split one of: "
            f"{', '.join(release.manifest.splits)}."
        )
    for name, has_tools, count in groups:
        if reason := scorer.why_not(name):
            raise UsageError(
                f"{counted(count, 'row')} can't be scored here, so none was sampled: {reason}"
            )
        if has_tools and not tools:
            raise UsageError(f"{count:,} rows are for verl's tools. Give --tools their config.")
    _try_scorers(scorer, {name for name, _, _ in groups}, _batches(release, splits))
    rows = sum(count for _, _, count in groups)
    asks_judge = any(kind_for(name).calls_model for name, _, _ in groups)
    settings = {"release": release.label, "seed": options.seed, "tools": tools, **scoring}
    output = local_only(options.output).expanduser().absolute()
    with open_folder(output, settings | sampling_settings(options), scorer.checksums) as folder:
        ledger.resume(folder)
        run = Sampling(options, tools, server, scorer, folder, ledger)
        run.counts["kept"] = ledger.unscored_from_before()
        before, total = ledger.totals(options.samples).wanted, rows * options.samples
        folder.clear(FAILURES)
        _drive(
            run.run(_batches(release, splits), _JUDGE_REQUESTS if asks_judge else worker_count()),
            lambda: progress("sample", min(before + run.counts["scored"], total), total),
        )
        summary = _summary(release, run, rows)
        if not summary.unscored:
            folder.clear(ARRIVED)
    if any(has_tools for _, has_tools, _ in groups):
        summary.warnings.append("No tool was run, so tool rows are scored on the first turn alone.")
    summary.warnings += [f"No row was built with the scorer {name}." for name in scorer.unused]
    return summary


def _try_scorers(scorer: RowScorer, names: set[str], batches: Iterator[pa.RecordBatch]) -> None:
    """Only scoring shows that a sandbox, a judge or a package is missing."""
    untried = {name for name in names if kind_for(name).is_built_in}
    while untried and (batch := next(batches, None)):
        scorers = info_column(batch, "scorer")
        for name in untried.intersection(scorers):
            untried.remove(name)
            try:
                scorer.score(batch.slice(scorers.index(name), 1).to_pylist()[0], _TRIAL)
            except ScorerError as error:
                raise UsageError(
                    f"The {name} scorer doesn't work here, so no row was sampled. {error}"
                ) from None


def _batches(
    release: Release, splits: list[str], columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    shards = [shard for split in splits for shard in release.split(split).shards]
    for file in parquet_files(release, shards):
        for group in range(file.num_row_groups):
            yield from file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)


def _drive(work: Coroutine[None, None, None], report: Callable[[], None]) -> None:
    """The work gets a thread and a loop of its own, since a notebook's thread has one running."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with closing(loop), ThreadPoolExecutor(1) as thread:
        future = thread.submit(loop.run_until_complete, task)
        try:
            while wait([future], _REPORT_SECONDS).not_done:
                report()
        finally:
            loop.call_soon_threadsafe(task.cancel)
    future.result()
    report()


def _summary(release: Release, run: Sampling, rows: int) -> ProfileSummary:
    counts, examples, folder = run.counts, run.examples, run.folder.path
    responses, passed, cut_off, cut_off_passed, _, alike = run.ledger.totals(run.options.samples)
    unscored = counts["kept"] + counts["arrived"] - counts["scored"]
    notes = [
        (
            alike,
            f"For {alike:,} of {rows:,} rows, all responses are the same. If that is most of "
            "them, check that the server samples, and that --temperature is above 0.",
        ),
        (
            cut_off,
            f"{cut_off:,} responses were cut off, of which {cut_off_passed:,} pass. The pass rate "
            "counts them as they scored. See that --max-tokens is as in training.",
        ),
        (
            run.folder.is_rescored,
            "A scorer's file has changed, so the earlier scores were dropped.",
        ),
        (counts["timed out"], f"Scoring timed out on {counts['timed out']:,} new responses."),
        (
            counts["overlong"],
            f"{counts['overlong']:,} prompts leave no room for --max-tokens in the "
            f"model's context. {examples.get('overlong')}",
        ),
        (counts["refused"], f"{counts['refused']:,} rows were refused. {examples.get('refused')}"),
        (
            run.server.dropped,
            f"The server refused {', '.join(sorted(run.server.dropped))}, so its own "
            "defaults apply.",
        ),
    ]
    error = run.stopped_by
    if not error and counts["failed"]:
        error = f"The server failed on {counted(counts['failed'], 'row')}. {examples['failed']}"
    if not error and counts["unscored"]:
        error = f"{counts['unscored']:,} responses have no score: {examples['unscored']}"
    if not error and not responses:
        error = f"No row got a response. {examples.get('refused') or examples.get('overlong')}"
    if error and (responses or unscored):
        error += f" All that arrived is kept in {folder}, and the same command resumes."
    return ProfileSummary(
        release=release.label,
        model=run.options.model,
        output=str(folder),
        rows=rows,
        responses=responses,
        passed=passed - cut_off_passed,
        wrong=responses - passed - cut_off + cut_off_passed,
        cut_off=cut_off,
        pass_rate=passed / responses if responses else None,
        overlong_prompts=counts["overlong"],
        server_errors=counts["failed"] + counts["refused"],
        unscored=unscored,
        new_responses=counts["arrived"],
        warnings=[text for applies, text in notes if applies],
        error=error,
    )
