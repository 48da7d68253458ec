"""The key, size and age of one file in a store."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Stored:
    key: str
    bytes: int
    modified: datetime
