"""A profile's folder. A response is written as it arrives, and again with its score.

Only the rollouts have a suffix that `--rollouts` reads.
"""

import json
import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rlprep.pipelines.errors import DataError, UsageError, excerpt

ROLLOUTS, ARRIVED, FAILURES = "rollouts.jsonl", "arrived.log", "failures.log"
_SETTINGS, _SCORERS = "profile.settings", "scorers"
RESPONSE_KEYS = ("row_id", "sample", "response", "finish_reason")
Line = dict[str, Any]


class Folder:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self.is_rescored = path, False
        self._files = {
            name: stack.enter_context((path / name).open("a+b"))
            for name in (ROLLOUTS, ARRIVED, FAILURES)
        }

    def read(self, name: str, *keys: str) -> Iterator[Line]:
        """These keys of each line. A last line that a kill cut short is removed."""
        file, end = self._files[name], 0
        file.seek(0)
        for number, text in enumerate(file, start=1):
            if not text.endswith(b"\n"):
                file.truncate(end)
                break
            end += len(text)
            try:
                line = json.loads(text)
                values = {key: line[key] for key in keys}
            except (ValueError, LookupError, TypeError):
                raise DataError(
                    f"Line {number} of {self.path / name} is damaged. Delete that line, and run "
                    "the command again."
                ) from None
            yield values

    def append(self, name: str, lines: list[Line]) -> None:
        self._files[name].write("".join(json.dumps(line) + "\n" for line in lines).encode())
        self._files[name].flush()

    def clear(self, name: str) -> None:
        for file in self._files.values():  # Another may now hold the only copy of a response.
            os.fsync(file.fileno())
        self._files[name].truncate(0)

    def forget_scores(self) -> None:
        """Every response waits for a score again."""
        deque(self.read(ARRIVED), maxlen=0)  # This removes a last line that was cut short.
        for line in self.read(ROLLOUTS, *RESPONSE_KEYS):
            self.append(ARRIVED, [line])
        self.clear(ROLLOUTS)
        self.is_rescored = True


@contextmanager
def open_folder(path: Path, settings: Line, scorers: Mapping[str, object]) -> Iterator[Folder]:
    """Lock the folder, and check that any responses in it were sampled with these settings.

    `scorers` has the checksums of scorers' files. If one was edited, the old scores don't hold.
    """
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path / ".lock", timeout=0))
        except Timeout:
            raise UsageError(
                f"Another profile is running in {path}. Wait for it, or choose another --output."
            ) from None
        files = [*path.glob("*.jsonl"), *path.glob(ARRIVED)]
        has_responses = any(file.stat().st_size for file in files)
        earlier = _check_same(path, settings) if has_responses else {}
        folder = Folder(path, stack)
        if any(earlier.get(name, now) != now for name, now in scorers.items()):
            folder.forget_scores()
        with (draft := path / f".{_SETTINGS}").open("w") as file:
            json.dump(settings | {_SCORERS: {**earlier, **scorers}}, file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path / _SETTINGS)
        yield folder


def _check_same(path: Path, settings: Line) -> Line:
    """Returns the recorded checksums of scorers, which may differ."""
    try:
        before = dict(json.loads((path / _SETTINGS).read_bytes()))
        scorers = dict(before.pop(_SCORERS, {}))
    except (FileNotFoundError, ValueError, TypeError):
        raise UsageError(
            f"{path} holds JSON Lines, but no readable {_SETTINGS}. Choose another --output."
        ) from None
    differences = [
        f"{key} was {excerpt(json.dumps(old))}, and is now {excerpt(json.dumps(new))}"
        for key in before | settings
        if (old := before.get(key)) != (new := settings.get(key))
    ]
    if differences:
        raise UsageError(
            f"{path} holds another profile: {'; '.join(differences)}. "
            "Give the earlier values to resume it, or choose another --output."
        )
    return scorers
