"""Asks `datasets` which of a repository's files belong to a split.

It sees their names as empty files in memory. So it makes no request, reads no cache and meets no
code, and a card's patterns reach nothing else. Importing it takes seconds, so each function answers
by itself for the layouts that the Hub's own tools write.
"""

import posixpath
import re
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_USUAL_SPLITS = ("train", "validation", "test")
_USUAL_NAME = re.compile(
    rf"(data/|)({'|'.join(_USUAL_SPLITS)})(-[0-9]{{5}}-of-[0-9]{{5}}|)\.parquet"
)
_NAME_OF_NO_SPLIT = re.compile(r"(?!.*(?:train|val|dev|test|-of-))(?:data/)?[a-z][\w-]*\.parquet")
_PLAIN_PATH = re.compile(r"(?:[A-Za-z0-9][\w-]*/)*[A-Za-z0-9][\w-]*\.parquet")
_PLAIN_PATTERN = re.compile(r"(?:[\w-]+/)*[\w-]+(?:\.parquet|\*|\*\.parquet)")


def files_by_name(paths: Collection[str]) -> dict[str, set[str]]:
    """The files of each split, as their names suggest them."""
    if len(paths) == 1 and _NAME_OF_NO_SPLIT.fullmatch(min(paths)):
        return {"train": set(paths)}
    usual = [found for found in map(_USUAL_NAME.fullmatch, paths) if found]
    if len(usual) == len(paths) and len({(each[1], bool(each[3])) for each in usual}) == 1:
        named = {split: {each[0] for each in usual if each[2] == split} for split in _USUAL_SPLITS}
        return {split: own for split, own in named.items() if own}

    from datasets.data_files import EmptyDatasetError, get_data_patterns

    with suppress(EmptyDatasetError), _in_memory(paths) as root:
        return {
            str(split): {path for pattern in patterns for path in _resolved(root, pattern)}
            for split, patterns in get_data_patterns(f"memory://{root}").items()
        }
    return {}


def declared_patterns(data_files: Any) -> dict[str, list[str]]:
    """The patterns of each split, from a card's `data_files`."""
    with suppress(TypeError, KeyError):
        plain = {each["split"]: [each["path"]] for each in data_files if len(each) == 2}
        are_texts = all(type(split) is type(path) is str for split, [path] in plain.items())
        if are_texts and len(plain) == len(data_files):
            return plain

    from datasets.data_files import sanitize_patterns

    return dict(sanitize_patterns(data_files))


def matches(paths: Collection[str], folder: str, pattern: str) -> list[str]:
    pattern = inside(folder, pattern)
    if _PLAIN_PATTERN.fullmatch(pattern) and all(map(_PLAIN_PATH.fullmatch, paths)):
        return sorted(
            filter(re.compile(pattern.replace(".", r"\.").replace("*", "[^/]*")).fullmatch, paths)
        )
    with _in_memory(paths) as root:
        return _resolved(root, pattern)


def builder_of(suffixes: Collection[str]) -> str:
    """The builder that `datasets` picks for such files. It has none for a spreadsheet."""
    if set(suffixes) == {".parquet"}:
        return "parquet"

    from datasets.load import infer_module_for_data_files_list

    return str(infer_module_for_data_files_list([f"file{each}" for each in suffixes])[0] or "xlsx")


def inside(*parts: str) -> str:
    """Join the parts of a path that a card gives, which must stay within its repository."""
    path = posixpath.normpath(joined := posixpath.join(".", *parts))
    if re.search("://|::", joined) or re.match(r"/|\.\.(?:/|$)|[A-Za-z][\w+.-]*:", path):
        raise ValueError(f"{parts[-1]} is outside the repository")
    return path


def _resolved(root: str, pattern: str) -> list[str]:
    from datasets.data_files import resolve_pattern

    with suppress(FileNotFoundError):
        return [
            path.partition(f"{root}/")[2] for path in resolve_pattern(pattern, f"memory://{root}")
        ]
    return []


@contextmanager
def _in_memory(paths: Collection[str]) -> Iterator[str]:
    from fsspec.implementations.memory import MemoryFile, MemoryFileSystem

    root, system = uuid.uuid4().hex, MemoryFileSystem()
    keys = {f"/{root}/{path}" for path in paths}
    # Writing through the file system would search all of its files for each new one.
    system.store.update({key: MemoryFile(system, key) for key in keys})
    try:
        yield root
    finally:
        for key in keys:
            del system.store[key]
