"""What the kinds with a short written answer share."""

import re
from collections.abc import Mapping
from typing import Any

from rlprep.pipelines.kinds.base import Kind
from rlprep.pipelines.kinds.written import LISTED, NO_LIST, items, refuse_unclear


class ShortKind(Kind):
    def from_text(self, truth: str) -> object:
        if not re.search(LISTED, truth.strip()):
            refuse_unclear(truth.strip())
            return truth
        if not (answers := items(truth)):
            raise ValueError(NO_LIST)
        return self.from_structure(answers)[0]

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        answer, rest = super().from_structure(truth)
        return self.from_text(answer) if isinstance(answer, str) else answer, rest
