"""The command line, bound to one store and to an upstream that a test can edit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.command import Result
from tests.support.in_process import Cli
from tests.support.stores import GSM8K
from tests.support.upstream import Rows, gsm8k_repo, gsm8k_rows


@dataclass(frozen=True)
class Operator:
    cli: Cli
    store: str
    copy: Path

    def __call__(self, *args: str | Path) -> Result:
        return self.cli(*args, "--store", self.store)

    def json(self, *args: str | Path) -> Any:
        return self(*args, "--json").json

    def build(self, train: int | Rows, *options: str) -> Any:
        """Publish these training rows, or this many."""
        rows = gsm8k_rows(train) if isinstance(train, int) else train
        gsm8k_repo(self.copy, train=rows, test=gsm8k_rows(2, start=1000))
        return self.json("build", GSM8K, "--from", self.copy, *options)

    def versions(self, *sizes: int) -> list[str]:
        return [self.build(size)["version"] for size in sizes]

    @property
    def latest(self) -> str:
        return self.json("show", GSM8K)["version"]
