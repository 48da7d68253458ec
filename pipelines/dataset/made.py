"""Keeps the rows that a source makes as files, which a build pins and reads like any others."""

import json
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from rlprep.pipelines.read.repos.folder import Folder
from rlprep.pipelines.source import Maker, Making
from rlprep.pipelines.staging import scratch_errors


def made_files(maker: Maker, making: Making, label: str) -> Folder:
    """A folder with one JSON Lines file for each split that has rows."""
    files: dict[str, TextIO] = {}
    with scratch_errors(), ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(dir=making.scratch))
        for split, row in maker.rows(making):
            if split not in files:
                files[split] = stack.enter_context((folder / f"{split}.jsonl").open("w"))
            files[split].write(json.dumps(row) + "\n")
    made = Folder(folder)
    made.label = label
    return made
