import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter, validators

from rlprep.flows.cli.options import JsonOption, StoreOption, as_flag
from rlprep.flows.terminal import say, say_json, say_warnings
from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.pipelines.runner import with_retries
from rlprep.pipelines.stages import preview as previewing
from rlprep.schemas.dataset_spec import InputOptions

_MAX_CHARS = 1200
_LABELS = {
    "scores": ("scores", "green"),
    "not_scored": ("kept, not scored", "yellow"),
    "invalid": ("rejected as invalid", "red"),
    "unscorable": ("rejected as unscorable", "red"),
    "filtered": ("filtered out", "cyan"),
    "unfit": ("dropped as unfit", "cyan"),
    "banned": ("banned by an edit", "cyan"),
    "removed": ("removed on purpose", "cyan"),
}


def preview(
    dataset: str,
    /,
    *,
    options: Annotated[InputOptions | None, Parameter(name="*")] = None,
    rows: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 3,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    dataset
        A built-in source, such as openai/gsm8k, a RECIPE.yaml or a SOURCE.py.
    rows
        How many rows to show of each split.
    """
    given = options.model_dump(exclude_unset=True) if options else {}
    recipe = recipe_for(dataset, given | ({"store": store} if store else {}), as_flag)
    # A source file may print, and stdout is for the result.
    with redirect_stdout(sys.stderr):
        result = with_retries(lambda: previewing.preview(recipe, rows))
    say_warnings(result.warnings)
    if json:
        say_json(asdict(result))
        return
    for sample in result.samples:
        if not sample.rows:
            say((f"{sample.dataset} {sample.split}", "bold"), " has no rows.\n")
        for shown in sample.rows:
            title = f"{sample.dataset} {sample.split} row {shown.number}  "
            say((title, "bold"), _LABELS[shown.status], f": {shown.detail}")
            print_row(shown)
    say("Nothing was published. A build also looks for duplicates and leaks.")


def print_row(shown: previewing.PreviewRow) -> None:
    row = shown.row
    fields = [
        *((message["role"], message["content"]) for message in row["prompt"] or () if message),
        ("ground_truth", row["reward_model"]["ground_truth"]),
        ("data_source", row["data_source"]),
        ("meta", row["extra_info"]["meta"]),
        ("images", len(row.get("images") or ()) or None),
        ("tools_kwargs", row.get("tools_kwargs")),
    ]
    for name, value in fields:
        if value not in (None, "{}"):
            say((f"  {name!s:<14}", "dim"), _shortened(str(value)).replace("\n", "\n" + " " * 16))
    say()


def _shortened(text: str) -> str:
    """Keeps the end, where the instruction stands."""
    half = _MAX_CHARS // 2
    left_out = len(text) - _MAX_CHARS
    return text if left_out <= 0 else f"{text[:half]} [{left_out:,} characters] {text[-half:]}"
