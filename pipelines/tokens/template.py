"""Chooses and renders a model's chat template as transformers does."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, NoReturn, cast

from jinja2 import Template, TemplateError, TemplateSyntaxError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser

from rlprep.pipelines.errors import DataError, UsageError, first_line
from rlprep.pipelines.tokens.meter import MeteredEnvironment, OutOfStepsError, allow, spend
from rlprep.pipelines.tokens.pin import TokenizerFiles

Messages = Sequence[Mapping[str, Any]]

MAX_STEPS = 1_000_000
# A longer prompt gets the limit once more for each time that it has this many of either.
_MESSAGES_PER_LIMIT, _CHARS_PER_LIMIT = 20, 100_000


class TemplateLimitError(DataError):
    """This stops the build. Rejecting only the row would spend the limit on every other row too."""


class _Generation(Extension):
    """`{% generation %}` marks the assistant's text for training, and prints it unchanged."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.Scope(body, lineno=line)


class ChatEnvironment(MeteredEnvironment):
    """A template is untrusted code, so it runs in Jinja's sandbox."""

    def __init__(self) -> None:
        super().__init__(
            {"tojson": _to_json},
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_Generation, loopcontrols],
        )
        self.globals["raise_exception"] = _raise_exception


class ChatTemplate:
    """A template bound to what all rows share: options, tools, special tokens and the time."""

    def __init__(
        self, source: str, variables: Mapping[str, Any], max_steps: int = MAX_STEPS
    ) -> None:
        self.source = source
        self._max_steps = max_steps
        self._shared_chars = len(repr(variables))
        self.variables = {
            "tools": None,
            "documents": None,
            "strftime_now": self._strftime_now,
            **variables,
            "add_generation_prompt": True,
        }
        self.has_read_clock = False
        self._now = datetime.now().astimezone().replace(tzinfo=None)
        try:
            environment = ChatEnvironment()
            self._template = self.compiled(environment, environment.metered(source))
        except TemplateSyntaxError as error:
            raise DataError(
                f"The chat template has a fault on line {error.lineno}: {first_line(error)}."
            ) from error
        except (RecursionError, SyntaxError, MemoryError, ValueError) as error:
            raise DataError(
                f"The chat template can't be compiled, here or in verl: {first_line(error)}. "
                "Give another in the template option 'chat_template'."
            ) from error

    def compiled(self, environment: ChatEnvironment, tree: nodes.Node) -> Template:
        allow(self._max_steps)  # Jinja evaluates constant expressions as it compiles.
        return environment.from_string(cast(nodes.Template, tree))

    def render(self, messages: Messages, variant: Template | None = None) -> str:
        """Render a prompt within the limit. `variant` is another compilation of this template."""
        chars = self._shared_chars + sum(len(str(message["content"])) for message in messages)
        times = 1 + len(messages) // _MESSAGES_PER_LIMIT + chars // _CHARS_PER_LIMIT
        allow(self._max_steps * times)
        try:
            text = (variant or self._template).render(self.variables, messages=messages)
            spend(len(text))  # It has yet to be tokenized.
        except OutOfStepsError:
            raise TemplateLimitError(
                f"The chat template takes more than the limit of {self._max_steps:,} steps to "
                "render one prompt: it loops, recurses or builds a value far beyond the prompt's "
                "size. Mend the template, or raise 'max_template_steps'."
            ) from None
        return text

    def opens_think(self) -> bool:
        """Whether the generation prompt ends in an open `<think>`."""
        try:
            return self.render([{"role": "user", "content": "?"}]).rstrip().endswith("<think>")
        except Exception:  # A template can raise whatever Python can.
            return False

    def _strftime_now(self, format: str) -> str:
        self.has_read_clock = True
        return self._now.strftime(format)


def template_source(files: TokenizerFiles, chosen: str | None, *, has_tools: bool) -> str:
    """Return the template's text. `chosen` names one of the model's, or is a template itself."""
    templates = _templates(files)
    if chosen is not None and (chosen in templates or "{" in chosen):
        return templates.get(chosen, chosen)
    name = chosen or ("tool_use" if has_tools and "tool_use" in templates else "default")
    if name in templates:
        return templates[name]
    if templates:
        raise UsageError(
            f"The tokenizer {files.name} has no chat template {name!r}. Set the template option "
            f"'chat_template' to one of: {', '.join(sorted(templates))}."
        )
    raise UsageError(
        f"The tokenizer {files.name} has no chat template, and verl needs one. Give the model "
        "that you will train, or a template in the template option 'chat_template'."
    )


def _templates(files: TokenizerFiles) -> dict[str, str]:
    # A model with this file has a processor, which verl then prefers for every row.
    found = files.document("chat_template.json").get("chat_template")
    found = found or {
        PurePosixPath(path).stem if "/" in path else "default": files.text(path)
        for path in files.contents
        if path.endswith(".jinja")
    }
    found = found or files.document("tokenizer_config.json").get("chat_template") or {}
    if isinstance(found, str):
        return {"default": found}
    try:
        if isinstance(found, dict):
            return {str(name): str(source) for name, source in found.items()}
        return {str(each["name"]): str(each["template"]) for each in found}
    except (KeyError, TypeError) as error:
        raise files.unusable("its 'chat_template' is no text and no list of named ones") from error


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter would sort the keys and escape HTML."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)
