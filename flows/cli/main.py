"""The entry point: finds the command, and turns a failure into a message and an exit status."""

import gc
import json
import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, CycloptsError, Parameter

from rlprep.flows.cli.no_pandas import defer_pandas
from rlprep.flows.terminal import say_error
from rlprep.pipelines.errors import RlprepError, UsageError, local_only, redacted, unexpected

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130

# A command's module is imported only when it runs, so `--help` loads no data library.
_COMMANDS = {
    "build": ("build:build", "Build a dataset and publish it as a release."),
    "sources": ("sources:sources", "List the built-in datasets."),
    "new": ("new:app", "Write a recipe, a source file or a scorer to start from."),
    "preview": ("preview:preview", "Show a few finished rows, without publishing."),
    "check": ("check:check", "Examine any verl parquet files before a run."),
    "show": ("show:show", "Describe a release, and say how to give it to verl."),
    "rows": ("rows:rows", "List or search the rows of a release."),
    "rejected": ("rejected:rejected", "List the rows that a release left out, and why."),
    "list": ("manage:list_", "List a store's releases, or the versions of one."),
    "diff": ("diff:diff", "Compare two versions: their rows, inputs and settings."),
    "tag": ("manage:tag", "Give a version a name of your own, or make it `latest`."),
    "rollback": ("manage:rollback", "Move `latest` back, and keep builds from undoing that."),
    "verify": ("manage:verify", "Check published files against their checksums."),
    "gc": ("manage:gc", "List, or delete, old files that no manifest names."),
    "verl-args": ("verl_args:verl_args", "Print the overrides that train verl on releases."),
    "pull": ("pull:pull", "Copy a release into a folder, verifying its checksums."),
    "trace": ("trace:trace", "Find the row behind a traced rollout, and score its response."),
    "profile": ("profile:profile", "Sample a model on a release's rows, and score its responses."),
    "audit": ("audit:audit", "Look for unearned reward, unfit rows and wrong labels."),
    "export": ("export:export", "Write a release for another trainer, or for SFT."),
    "browse": ("browse:browse", "Read a store's releases and rows in a web browser."),
    "serve": ("serve:serve", "Run recipes on their schedules, with the Prefect UI."),
}


def _version() -> str:
    from importlib.metadata import version  # Slow to import.

    return version("rlprep")


def _check_path(_: object, value: object) -> None:
    if isinstance(value, Path):
        local_only(value)


def _app() -> App:
    app = App(
        name="rlprep",
        version=_version,
        help="Prepare training data for verl.",
        help_epilogue="Set RLPREP_TRACEBACK=1 to see the traceback of an error.",
        default_parameter=Parameter(negative_iterable=(), validator=_check_path),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, (function, summary)) in enumerate(_COMMANDS.items()):
        app.command(f"rlprep.flows.cli.{function}", name=name, help=summary, sort_key=order)
    return app


def run(arguments: Sequence[str]) -> int:
    try:
        result = _app()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
        return result if isinstance(result, int) else 0
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("RLPREP_TRACEBACK"):
            print(redacted(traceback.format_exc()), file=sys.stderr)  # noqa: T201
        message, status = _explain(error)
        if "--json" in arguments:
            print(json.dumps({"error": message}))  # noqa: T201
        say_error(message)
        return status
    return 0


def _explain(error: BaseException) -> tuple[str, int]:
    # A library that Ctrl-C meets in a callback, such as pydantic, raises an error of its own.
    if isinstance(error, KeyboardInterrupt) or isinstance(error.__cause__, KeyboardInterrupt):
        return "Interrupted. The store holds only whole versions.", INTERRUPTED
    match error:
        case CycloptsError(__cause__=ValueError() as cause) if hasattr(cause, "errors"):
            # Only a command's own model raises this, so these are loaded already.
            from rlprep.flows.cli.options import as_flag
            from rlprep.pipelines.dataset.recipe_file import describe_errors

            return describe_errors(cause, as_flag), WRONG_USAGE
        case CycloptsError():
            return redacted(str(error)), WRONG_USAGE
        case RlprepError():
            return str(error), WRONG_USAGE if isinstance(error, UsageError) else FAILED
    return f"{unexpected(error)} Set RLPREP_TRACEBACK=1 to see where.", FAILED


def main() -> None:
    # Imports make a million objects that all stay alive, and collecting meanwhile is wasted time.
    gc.set_threshold(200_000)
    # Pandera imports this test library wherever it is installed, which takes a third of a second.
    sys.modules.setdefault("hypothesis", None)  # type: ignore[arg-type]
    defer_pandas()
    status = run(sys.argv[1:])
    if status == INTERRUPTED:
        # A normal exit would wait for the workers. The store is safe to leave at any moment.
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()  # Collecting those objects at exit would waste time too.
    sys.exit(status)
