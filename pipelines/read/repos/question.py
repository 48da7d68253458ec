"""What `datasets` is asked about a repository, and what it answers."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

CARD_FILES = README, CARD_YAML = "README.md", ".huggingface.yaml"


@dataclass(frozen=True)
class Wanted:
    config: str | None = None
    """Without it, the card's default."""
    is_named: bool = False
    """Whether the user chose the config, which must then exist."""
    joins: tuple[str, ...] = ()
    """Configs of the card to read as one, in place of `config`."""
    splits: tuple[str, ...] = ()
    """The splits that a source declares, by upstream's names. Without any, all are wanted."""
    folders_are_configs: bool = False
    """This holds for the Hub's conversion of a script's dataset, whose card tells no files."""


@dataclass(frozen=True)
class Question:
    wanted: Wanted
    paths: list[str]
    card: dict[str, str]
    """The text of each of the `CARD_FILES` that the repository has."""
    saved: dict[str, list[str]]
    """The files of each split, if `save_to_disk` wrote the repository."""


class CardOptions(BaseModel):
    """How a card says to read a file. The names are those of `ReadOptions`."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    field: str | None = None
    column_names: tuple[str, ...] = ()
    separator: str | None = None
    skip_rows: int = 0
    encoding: str | None = None


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    config: str
    files: dict[str, list[str]]
    """Each split's files, in reading order."""
    options: dict[str, CardOptions] = {}
    """By path, for the files that have any."""
    license: str | None = None
    gaps: tuple[str, ...] = ()
    """Each numbered series that lacks files, as `only 2 of the 3 files train-*-of-00003`."""
    warnings: tuple[str, ...] = ()
