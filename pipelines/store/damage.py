"""Damage to a store's objects, and the commands that mend it."""

import json
import shlex
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.store.objects import Objects
from rlprep.schemas.manifest import FORMAT, BuildRecord, RefEntry
from rlprep.schemas.names import ref_name

Model = TypeVar("Model", bound=BaseModel)


class DamageError(DataError):
    """An object is not as it was written. One of a newer format is not damaged."""

    key: str | None = None
    """The object's key, if setting it aside is the remedy."""
    fault: str = ""
    """The message without its remedy."""


def command(objects: Objects, *words: str) -> str:
    return f"`{shlex.join(['rlprep', *words, '--store', objects.url('')])}`"


def damage(objects: Objects, key: str, fault: str, *, is_aside: bool = False) -> DamageError:
    owner, name, kind = key.split("/")[:3]
    verify = command(objects, "verify", f"{owner}/{name}", "--set-aside")
    remedy = "It is set aside." if is_aside else f"Set it aside with {verify}."
    if kind == "versions":
        remedy += f" {'Repeat' if is_aside else 'Then repeat'} the build that wrote the version."
    error = DamageError(f"{fault} {remedy}")
    error.key, error.fault = key, fault
    return error


def load(objects: Objects, model: type[Model], key: str) -> Model | None:
    if (data := objects.read(key)) is None:
        return None
    url = objects.url(key)
    try:
        match document := json.loads(data):
            case {"format": int(newer)} if newer > FORMAT:
                raise DataError(
                    f"{url} has format {newer}, and this rlprep reads up to format {FORMAT}. "
                    "Upgrade rlprep."
                )
        if isinstance(loaded := model.model_validate(document), RefEntry | BuildRecord):
            ref_name(loaded.version)  # It becomes part of a path.
        return loaded
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        state = "not JSON" if data else "empty"
        raise damage(objects, key, f"{url} is damaged: it is {state}.") from error
    except ValueError as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else None
        raise damage(objects, key, f"{url} is damaged: {cause or first_line(error)}.") from error
