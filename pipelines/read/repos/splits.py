"""Gives the files of each split of a repository, and how its card says to read them.

`datasets` decides, from the names of the pinned files and the text of the card. It is slow to
import, so its answer is kept under a digest of all that it was asked. The same question always has
the same answer, so one that was kept is never out of date.
"""

import hashlib
import re
import uuid
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.read.formats.suffixes import FORMATS
from rlprep.pipelines.read.repos.question import CARD_FILES, Answer, Question, Wanted
from rlprep.pipelines.read.repos.repo import Repo
from rlprep.pipelines.read.repos.saved import saved_splits

_LIKE_DATA = re.compile(
    rf".+(?:(?:{'|'.join(map(re.escape, FORMATS))})(?:\.\w+)?|\.zip)", re.IGNORECASE
)
_RELEASE = re.compile(r"(.*/|)versions/[0-9a-f]{12}/manifest\.json")


def find_splits(repo: Repo, wanted: Wanted, licensed_by: Repo | None = None) -> Answer:
    """`licensed_by` has the card of a conversion. Only its licence applies to the new files."""
    # A store may lie inside the folder that is built, and its releases are no input.
    releases = tuple(match[1] for path in repo.sizes if (match := _RELEASE.fullmatch(path)))
    paths = [
        p for p in sorted(repo.sizes) if _LIKE_DATA.fullmatch(p) and not p.startswith(releases)
    ]
    card = _card_texts(licensed_by or repo)
    question = Question(wanted=wanted, paths=paths, card=card, saved=saved_splits(repo))
    kept = _place_of(question)
    with suppress(OSError, ValueError):
        return Answer.model_validate_json(kept.read_bytes())

    from rlprep.pipelines.read.repos.resolver import resolve  # An unchanged build skips this.

    answer = resolve(question, repo.label)
    with suppress(OSError, ValueError):  # Without a cache, the next build asks again.
        kept.parent.mkdir(parents=True, exist_ok=True)
        (draft := kept.with_name(uuid.uuid4().hex)).write_bytes(answer.model_dump_json().encode())
        draft.replace(kept)
    return answer


def _card_texts(repo: Repo) -> dict[str, str]:
    try:
        return {
            name: repo.open(name).read_text(encoding="utf-8-sig", errors="replace")
            for name in CARD_FILES
            if name in repo.sizes
        }
    except OSError as error:
        raise DataError(
            f"The dataset card of {repo.label} can't be read: {first_line(error)}."
        ) from error


def _place_of(question: Question) -> Path:
    from huggingface_hub import constants  # A build from loose files doesn't need it.

    digest = hashlib.sha256(ascii((question, version("datasets"), FORMATS)).encode())
    for module in sorted(Path(__file__).parent.glob("[!.]*.py")):
        digest.update(module.read_bytes())
    return Path(constants.HF_ASSETS_CACHE, "rlprep", "splits", f"{digest.hexdigest()[:32]}.json")
