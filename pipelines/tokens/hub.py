"""Downloads a model's tokenizer files from the Hugging Face Hub, all from one commit."""

import re
from pathlib import Path

from huggingface_hub import HfApi, constants, hf_hub_download

from rlprep.pipelines.errors import ServiceError
from rlprep.pipelines.read.repos.hub_faults import TIMEOUT_SECONDS, ErrorWording, explained

_OFFLINE = "To work offline, give --tokenizer a folder."


def fetch(
    model: str, revision: str | None, wanted: re.Pattern[str]
) -> tuple[str, dict[str, bytes]]:
    """Return the revision's current commit and its files. A cached commit could be stale."""
    absent = (
        f"model {model}, and there is no such folder. Check --tokenizer. If the model is private, "
        "set HF_TOKEN."
    )
    with explained(ErrorWording(f"the tokenizer {model}", absent, _OFFLINE), revision):
        info = HfApi().model_info(model, revision=revision, timeout=TIMEOUT_SECONDS)
        if not info.sha:
            raise ServiceError(f"{constants.ENDPOINT} named no commit for {model}. {_OFFLINE}")
        return info.sha, {
            path: Path(hf_hub_download(model, path, revision=info.sha)).read_bytes()
            for path in sorted(file.rfilename for file in info.siblings or ())
            if wanted.fullmatch(path)
        }
