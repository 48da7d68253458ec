"""What a file's name tells: whether it holds rows, and which split it names."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.suffixes import FORMATS, suffix_of
from rlprep.schemas.split_names import SPLIT_WORDS

# These lie beside data: the notes and caches of `datasets`, our manifest, and Excel's lock files.
_NOT_DATA = re.compile(
    r"(?:^|/)(?:(?:dataset_(?:infos?|dict)|config|state|manifest)\.json$|~\$"
    r"|cache-[0-9a-f]{16}\w*\.arrow$)"
)


def data_files(paths: Collection[str]) -> list[str]:
    """An archive that names no format counts only if nothing else does, as it may hold images."""
    named = sorted(path for path in paths if suffix_of(path) in FORMATS and not is_note(path))
    return named or sorted(filter(is_bare_archive, paths))


def is_bare_archive(path: str) -> bool:
    return path.lower().endswith(".zip") and suffix_of(path) not in FORMATS


def is_note(path: str) -> bool:
    return bool(_NOT_DATA.search(path))


def stem_of(path: str) -> str:
    """The path without the suffixes of its format and compression."""
    name = PurePosixPath(path).name
    cut = name.lower().rfind(suffix_of(name)) if suffix_of(name) in FORMATS else name.rfind(".")
    return path[: len(path) - len(name) + cut] if cut > 0 else path


def whole_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^-._ 0-9/]){re.escape(word)}(?![^-._ 0-9/])", re.IGNORECASE)


def split_in(label: str, name: str, splits: Collection[str]) -> str | None:
    """The split that the name of a loose file gives: one of `splits`, or a usual one."""
    # A source's own names come first, the longest first: `dev` may be a split beside `validation`,
    # and `auxiliary_train` beside `train`.
    words = [(split, split) for split in sorted(splits, key=len, reverse=True)]
    words += [(word, split) for split, synonyms in SPLIT_WORDS.items() for word in synonyms]
    named, rest = set(), name
    for word, split in words:
        rest, count = whole_word(word).subn("", rest)
        named |= {split} if count else set()
    if len(named) > 1:
        raise two_splits(label, name, named)
    return named.pop() if named else None


def two_splits(label: str, name: str, splits: Collection[str]) -> DataError:
    return DataError(
        f"{name} in {label} names the splits {' and '.join(sorted(splits))}. "
        "Rename it, or give 'from' for each split."
    )


def abridged(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")
