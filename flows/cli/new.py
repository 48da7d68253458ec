"""`rlprep new dataset` and `rlprep new reward`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App

from rlprep.flows.cli.options import Flag, JsonOption, as_flag
from rlprep.flows.cli.preview import print_row
from rlprep.flows.terminal import say, say_json, say_warnings
from rlprep.pipelines.dataset.recipe_file import describe_errors
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.runner import with_retries
from rlprep.pipelines.scaffold.recipe_text import recipe_text
from rlprep.pipelines.scaffold.reward import module_name, reward_files
from rlprep.pipelines.scaffold.saving import save_new
from rlprep.pipelines.scaffold.source_text import left_to_recipes, source_text
from rlprep.pipelines.stages.propose import Proposal, propose
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.values import without_secrets

app = App(name="new")

_RECIPE_ONLY = "Only a recipe can hold --encoding, --sheet and --field. Leave out --code."


@app.command
def dataset(
    id_or_file: str,
    /,
    *,
    code: Flag = False,
    output: Path | None = None,
    config: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    field: str | None = None,
    json: JsonOption = False,
) -> None:
    """Look at a dataset's columns, and write a recipe for it.

    Parameters
    ----------
    id_or_file
        A Hub id, or a file, folder, glob or URL.
    code
        Write a Python source file instead.
    output
        The file to write. By default, one named after the dataset, in this folder.
    config
        The Hub dataset's config.
    encoding
        Of a text file that is neither UTF-8 nor UTF-16, such as cp1252.
    sheet
        The sheet of an xlsx file.
    field
        The key of a JSON document that holds the list of rows.
    """
    suffixes = (".py",) if code else (".yaml", ".yml")
    if output and output.suffix not in suffixes:
        raise UsageError(f"--output must end in {suffixes[0]}, for `build` goes by that.")
    if code and (encoding or sheet or field):
        raise UsageError(_RECIPE_ONLY)
    # A folder such as data/quiz has the shape of a Hub id.
    place = str(Path(id_or_file).absolute()) if Path(id_or_file).exists() else id_or_file
    given = {"from": place, "config": config, "encoding": encoding, "sheet": sheet, "field": field}
    try:
        data = DatasetSpec.model_validate({key: v for key, v in given.items() if v is not None})
    except ValueError as error:
        raise UsageError(describe_errors(error, as_flag)) from None
    proposal = with_retries(lambda: propose(data))
    look, guessed = proposal.look, proposal.guess
    if code and look.data.field:
        raise UsageError(f"The rows are under the key {look.data.field!r}. {_RECIPE_ONLY}")
    path = (output or Path(look.name.rpartition("/")[2] + suffixes[0])).expanduser()
    if code:
        guessed.open = left_to_recipes(guessed) | guessed.open
        text = source_text(look, guessed)
    else:
        text = recipe_text(look, guessed, path.parent, makes_rows=bool(proposal.example))
    save_new({path: text})
    reads = ["--from", without_secrets(place)] if code and not look.is_on_hub else []
    commands = [["rlprep", command, str(path), *reads] for command in ("preview", "build")]
    say_warnings([*proposal.warnings, *look.role_warnings])
    _tell([path], commands, proposal, json=json)


@app.command
def reward(name: str, /, *, output: Path | None = None, json: JsonOption = False) -> None:
    """Write a scorer, as a file with its test.

    Parameters
    ----------
    name
        What to call it.
    output
        The folder to write. By default, NAME.
    """
    folder = (output or Path(name)).expanduser()
    files = {folder / file: text for file, text in reward_files(name).items()}
    save_new(files)
    scorer = f"{folder / module_name(name)}.py:score"
    preview = ["rlprep", "preview", "RECIPE.yaml", "--scorer", scorer]
    _tell(list(files), [["pytest", str(folder.absolute())], preview], json=json)


def _tell(
    files: Sequence[Path],
    commands: list[list[str]],
    proposal: Proposal | None = None,
    *,
    json: bool,
) -> None:
    to_fill = proposal.guess.open if proposal else {}
    lines = list(map(shlex.join, commands))
    if json:
        written = {"files": list(map(str, files)), "fill_in": to_fill, "next": lines}
        say_json(written | (_trial(proposal) if proposal else {}))
        return
    for file in files:
        say(f"Wrote {file}")
    if proposal and proposal.example:
        kept = proposal.tried - proposal.rejected
        say(f"The guess keeps {kept} of the first {proposal.tried} rows. Check that this is right:")
        say(("  scoring       ", "dim"), proposal.example.detail.partition("; but the ")[0])
        print_row(proposal.example)
    for key, advice in to_fill.items():
        say((f"Fill in {key}. ", "yellow"), advice)
    say("Then:" if to_fill else "Next:")
    for line in lines:
        say(f"  {line}")


def _trial(proposal: Proposal) -> dict[str, object]:
    example = None
    if shown := proposal.example:
        example = {
            "prompt": shown.row["prompt"],
            "ground_truth": shown.row["reward_model"]["ground_truth"],
            "scorer": shown.row["extra_info"]["scorer"],
        }
    return {
        "example": example,
        "tried": proposal.tried,
        "rejected": proposal.rejected,
        "warnings": proposal.warnings,
    }
