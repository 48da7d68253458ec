"""Downloads a model's tokenizer files from the Hugging Face Hub, all from one commit."""

import re

from rlprep.pipelines.read.repos.hub import HubRepo
from rlprep.pipelines.read.repos.hub_faults import ErrorWording

_OFFLINE = "To work offline, give --tokenizer a folder."


def fetch(
    model: str, revision: str | None, wanted: re.Pattern[str]
) -> tuple[str, dict[str, bytes]]:
    """Return the revision's current commit and its files. A cached commit could be stale."""
    absent = (
        f"model {model}, and there is no such folder. Check --tokenizer. If the model is private, "
        "set HF_TOKEN."
    )
    repo = HubRepo(model, revision, ErrorWording(f"the tokenizer {model}", absent, _OFFLINE))
    paths = filter(wanted.fullmatch, repo.sizes)
    return repo.commit, {path: repo.open(path).read_bytes() for path in paths}
