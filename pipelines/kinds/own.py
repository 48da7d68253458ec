"""Tasks for a user's own scorer. Only its author knows what a right response looks like."""

from rlprep.pipelines.kinds.base import Kind


class OwnKind(Kind):
    is_own = True
    runs_code = True
    needs_answer = False

    def __init__(self, name: str) -> None:
        self.name = name
