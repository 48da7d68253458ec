import shlex
import time
from typing import Annotated

from cyclopts import Parameter

from rlprep.api import profiling
from rlprep.api.progress import is_watched
from rlprep.flows.cli.options import JsonOption, ReleaseArgument
from rlprep.flows.terminal import say, say_error, say_json, say_warnings
from rlprep.pipelines.errors import counted
from rlprep.pipelines.runner import Progress
from rlprep.schemas.profile import ProfileOptions, ProfileSummary

_LOG_SECONDS = 30


def profile(
    release: ReleaseArgument,
    /,
    *,
    options: Annotated[ProfileOptions, Parameter(name="*")],
    json: JsonOption = False,
) -> int:
    try:
        progress = None if is_watched() else _logged_progress()
        summary = profiling.profile(release, progress=progress, **options.model_dump())
    except profiling.IncompleteProfileError as error:
        summary = error.summary
    except KeyboardInterrupt:
        say("All responses that arrived are kept, and the same command resumes.", stderr=True)
        raise
    if json:
        say_json(summary.model_dump(mode="json"))
    elif summary.responses or summary.unscored:
        _print(summary)
    say_warnings(summary.warnings)
    if summary.error:
        say_error(summary.error)
    return 1 if summary.error else 0


def _logged_progress() -> Progress:
    """A job's log has no line to rewrite, so it gets a new one now and then."""
    due = 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            say((f"  {done:,} of {total:,} responses scored", "dim"), stderr=True)

    return report


def _print(summary: ProfileSummary) -> None:
    say((f"{summary.model} on {counted(summary.rows, 'row')} of {summary.release}", "bold"))
    lines = {
        "responses": f"{summary.responses:,} ({summary.new_responses:,} received in this run)",
        "passed": f"{summary.passed:,}",
        "wrong": f"{summary.wrong:,}",
        "cut off": f"{summary.cut_off:,}",
        "pass rate": "unknown" if summary.pass_rate is None else f"{summary.pass_rate:.1%}",
        "not yet scored": f"{summary.unscored:,}",
        "overlong prompts": counted(summary.overlong_prompts, "row"),
        "server errors": counted(summary.server_errors, "row"),
    }
    for label, text in lines.items():
        say((f"  {label:<18}", "dim"), text)
    if not summary.error:
        say("To use them, add this to `rlprep build` or `rlprep audit`:")
        say(f"  --rollouts {shlex.quote(summary.output)}")
