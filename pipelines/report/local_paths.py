"""Takes the folders of the build's machine out of its warnings."""

import re
from collections.abc import Iterator

from rlprep.schemas.manifest import Manifest

_FOLDER = re.compile(r"(?<![^\s'\"`(=\[])(?:~|\.\.?|(?!https?:)\w+:/)?/(?:[^\s/]*/)+")


def without_folders(warning: str, manifest: Manifest) -> str:
    """Of a path, only the last name stays."""
    # A folder's name may hold spaces, so those that the manifest knows are looked for as they are.
    given = [
        manifest.recipe,
        [each.location for each in manifest.inputs],
        [each.file for each in manifest.findings.own_scorers],
    ]
    folders = {f for path in _paths(given) for f in (path, path.rpartition("/")[0]) if f}
    for folder in sorted(folders, key=len, reverse=True):
        warning = re.sub(rf"(?<![\w/]){re.escape(folder)}/(?:[^\s/]+/)*", "", warning)
    return _FOLDER.sub("", warning)


def _paths(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _paths(each)
    elif isinstance(value, str) and value.startswith("/"):
        yield value.rstrip("/")
