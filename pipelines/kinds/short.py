"""What the kinds with a short written answer share."""

import re
from collections.abc import Mapping
from typing import Any

from rlprep.pipelines.kinds.base import Kind
from rlprep.pipelines.kinds.written import LISTED, NO_LIST, items, refuse_unclear


class ShortKind(Kind):
    has_pairs = True
    """Whether an answer may be two numbers with a comma between them."""

    def from_text(self, truth: str) -> object:
        if not re.search(LISTED, truth.strip()):
            refuse_unclear(truth.strip(), has_pairs=self.has_pairs)
            return truth
        if not (answers := items(truth)):
            raise ValueError(NO_LIST)
        return self.from_structure(answers)[0]

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        answer, rest = super().from_structure(truth)
        return self.from_text(answer) if isinstance(answer, str) else answer, rest
