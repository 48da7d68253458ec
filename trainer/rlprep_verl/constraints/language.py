"""Which language a text is in. The same text always gets the same verdict."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

from rlprep_verl.grade import ScorerError

_READ_CHARS = 10_000
_PIECES = 20
_loading = threading.Lock()


class MissingExtraError(ScorerError):
    """The fault is the installation's, and not the row's."""


@cache
def _profiles() -> list[Path]:
    try:
        from langdetect.detector_factory import PROFILES_DIRECTORY
    except ImportError as error:
        raise MissingExtraError(
            "A constraint on the response's language needs langdetect. Install the extra "
            "`constraints`: rlprep[constraints] to build, and rlprep-verl[constraints] to train."
        ) from error
    return sorted(Path(PROFILES_DIRECTORY).iterdir())


def languages() -> list[str]:
    """The ISO 639-1 codes that can be detected. Both scripts of Chinese are `zh`."""
    return sorted({profile.name.partition("-")[0] for profile in _profiles()})


@cache
def _factory() -> Any:
    """langdetect's shared factory has no seed, and other threads can see it half loaded."""
    profiles = [profile.read_text(encoding="utf-8") for profile in _profiles()]
    from langdetect import DetectorFactory

    factory = DetectorFactory()
    factory.load_json_profile(profiles)
    factory.set_seed(0)
    return factory


def language_of(text: str) -> str | None:
    """None if the text shows no language."""
    with _loading:
        detector = _factory().create()
    from langdetect import LangDetectException

    if len(text) > _READ_CHARS:  # langdetect would read only the start.
        starts = (len(text) * piece // _PIECES for piece in range(_PIECES))
        text = " ".join(text[start : start + _READ_CHARS // _PIECES] for start in starts)
    detector.append(text)
    try:
        return str(detector.detect()).partition("-")[0]
    except LangDetectException:
        return None
