"""What the kinds of task in a run need beside the reward function: a sandbox, or a judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.export.verl.hydra import quoted
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.store.release import Release
from rlprep_verl.stock import CODE_SOURCES


@dataclass(frozen=True)
class Judge:
    endpoint: str | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        """No message repeats the URL, since it may hold a secret."""
        if self.endpoint is None:
            return
        if any(mark in self.endpoint for mark in "@?#"):
            raise UsageError(
                "--judge-endpoint can't hold a user, a password or a query, since verl logs its "
                "settings. Put the key in RLPREP_JUDGE_API_KEY on every node."
            )
        try:
            url = urlsplit(self.endpoint)
            is_url = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
        except ValueError:
            is_url = False
        if not is_url:
            raise UsageError("--judge-endpoint must be a URL, such as http://HOST:8000/v1.")


def service_keywords(releases: Sequence[Release], judge: Judge) -> tuple[dict[str, str], list[str]]:
    """The value for each keyword of the reward function, and notes for the user."""
    uses = [
        (source, kind_for(name))
        for release in releases
        for source, names in release.manifest.scorers.items()
        for name in names.split(",")
    ]
    keywords = {}
    if any(kind.is_stock or (kind.is_built_in and kind.runs_code) for _, kind in uses):
        # verl gives its sandbox's settings only to its own reward function.
        keywords["sandbox_fusion_url"] = "${reward.sandbox_fusion.url}"
        keywords["memory_limit_mb"] = "${reward.sandbox_fusion.memory_limit_mb}"
    given = {"judge_endpoint": judge.endpoint, "judge_model": judge.model}
    if any(given.values()) and not any(kind.calls_model for _, kind in uses):
        raise UsageError(
            "No release has judged rows. Leave out --judge-endpoint and --judge-model."
        )
    keywords |= {key: quoted(value) for key, value in given.items() if value}
    # The note on verl's own scorers is about the one that runs code.
    noted = [kind for source, kind in uses if not kind.is_stock or source in CODE_SOURCES]
    notes = [kind.training_note for kind in noted]
    if any(kind.is_stock for kind in noted):
        notes.append("Unless reward.sandbox_fusion.url is set, verl runs a model's code unguarded.")
    return keywords, list(dict.fromkeys(filter(None, notes)))
