"""Writing a guess as a commented recipe. Text from the dataset is always quoted."""

import math
import os
from pathlib import Path

import yaml

from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.kinds.sample import Guess
from rlprep.pipelines.read.repos.files import local_path
from rlprep.pipelines.scaffold.look import Look

_LISTED = 40
_ABOUT = {
    "question": 'A column, or a template such as "{context} {question}".',
    "messages": "The column that holds the dialogue so far.",
    "tool_schemas": "The tools, which are written into the system message.",
    "instruction": "What follows the user's last message.",
    "system": "The system message, which all the first rows share.",
    "options": "Several columns, or one that holds them all.",
    "options_in_question": "The options stand at the end of the question.",
    "shuffle_options": "Without this, the right option would always be the first.",
    "several_right": "The prompt says that one or more options may be right.",
    "images": "A column of images.",
    "answer": "The column that holds the answer.",
    "answer_fields": "The column of each field of the ground truth.",
    "answer_is": "How it names an option: letter, index (from 0), position (from 1) or text.",
    "answer_after": "The answer is what follows the last such marker.",
    "answer_in_box": "The answer is in the last \\boxed{}.",
    "several_answers": "For a worked answer that gives several: last or reject.",
    "decimal": "The decimal mark in answers: comma or point.",
    "answer_format": "The format that the questions themselves ask for.",
    "solution": "A worked answer, kept in extra_info.answer.",
    "scorer": f"{', '.join(scorer_names(lambda kind: kind.is_built_in))}, or one of your own.",
    "meta": "Columns to keep in extra_info.meta.",
}


def recipe_text(look: Look, guess: Guess, folder: Path, *, makes_rows: bool = False) -> str:
    """`folder` is where it will be saved. `makes_rows` says that the guess can publish some."""
    lines = [*column_comments(look), "", f"name: {_quoted(look.name)}"]
    place = _quoted(_relative_place(look, folder))
    lines.append(f"from: {{{look.lone_split}: {place}}}" if look.lone_split else f"from: {place}")
    for key in look.data.given("revision", "config", "encoding", "sheet", "field"):
        lines.append(f"{key}: {_quoted(getattr(look.data, key))}")
    if unclear := look.unclear_splits:
        roles = ", ".join(f"{_quoted(split)}: evaluation" for split in unclear)
        advice = "# These names don't tell what a split is for. To train on one, say training."
        lines += ["", advice, f"roles: {{{roles}}}"]
    if guess.is_verl:
        lines += ["", "# The rows are in verl's format, so no column needs naming."]
    for key, about in _ABOUT.items():
        if key in guess.open:
            lines += ["", f"# FILL IN. {one_line(guess.open[key])}"]
            lines += _unanswered(key, guess, makes_rows=makes_rows)
        elif key in guess.keys:
            lines += ["", f"# {about}", f"{key}: {_quoted(guess.keys[key])}"]
    if look.is_all_training:
        lines += ["", "# All rows are for training. For a benchmark, say instead:"]
        lines += ["# roles: {train: evaluation}"]
        lines += ["", "# To hold out a test split:", "# test_share: 0.1"]
    return "\n".join(lines) + "\n"


def _unanswered(key: str, guess: Guess, *, makes_rows: bool) -> list[str]:
    """Lines that `build` refuses. A key that it could do without gets a value that it can't use."""
    is_needed = key in ("question", "answer") or (key == "scorer" and "options" not in guess.keys)
    suggested = [f"# {key}: {_quoted(guess.keys[key])}"] if key in guess.keys else []
    has_other_way = key != "scorer" and key not in (*guess.keys, *guess.lacking)
    if is_needed and not has_other_way and not (guess.is_verl and makes_rows):
        return suggested or [f"# {key}:"]
    return [*suggested, f'{key}: "?"']


def one_line(text: str) -> str:
    """Advice quotes the data, which must not end a comment."""
    return "".join(char if char.isprintable() else " " for char in text)


def column_comments(look: Look) -> list[str]:
    """`repr` escapes any character that could end a comment's line."""
    lines = [f"# Splits: {', '.join(look.splits)}. The columns, each with its first value:"]
    for column in look.columns[:_LISTED]:
        first = next(iter(look.values(column)), "")
        lines.append(f"#   {column[:60]!r}: {excerpt(str(first), 60)!r}")
    return lines + ["#   and more"] * (len(look.columns) > _LISTED)


def _relative_place(look: Look, folder: Path) -> str:
    """The path is relative if the data is inside the folder, so the two can move together."""
    place = str(look.data.from_)
    if look.is_on_hub or not (path := local_path(place)):
        return place
    path, folder = Path(os.path.normpath(path)), folder.resolve()
    return f"./{path.relative_to(folder)}" if path.is_relative_to(folder) else str(path)


def _quoted(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_quoted, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_quoted(each)}' for key, each in value.items())}}}"
    if isinstance(value, bool):
        return str(value).lower()
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()
