"""The keys of the steps that a build takes only when asked."""

from pathlib import Path

from schemas.keys import Keys
from schemas.values import Texts, anchored, is_file_name


class Curation(Keys):
    decontaminate: Texts = ()
    """Reject copies of this benchmark's problems: a source, a release or a recipe. Repeatable."""

    near_dedup: bool = False
    """Reject rows that are an earlier row's problem in other words, with the same answer."""

    def anchored_paths(self, folder: Path) -> dict[str, object]:
        """The keys that hold paths, with relative ones taken from this folder."""
        paths: dict[str, object] = {}
        if self.decontaminate:
            paths["decontaminate"] = tuple(
                anchored(name, folder) if is_file_name(name) else name
                for name in self.decontaminate
            )
        return paths
