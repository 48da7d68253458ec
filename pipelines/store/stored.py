"""What a store tells of one file."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Stored:
    key: str
    bytes: int
    modified: datetime
