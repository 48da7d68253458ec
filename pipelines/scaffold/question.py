"""Putting all of a problem into the question: its context, its input, or its turns."""

from dataclasses import dataclass, field

from rlprep.pipelines.kinds.sample import cell, mostly
from rlprep.pipelines.scaffold.columns import all_named, fields, is_text, named, plain
from rlprep.pipelines.scaffold.look import Look

_QUESTIONS = (
    *("question", "problem", "prompt", "query", "instruction", "input", "inputs", "ctx"),
    *("questiontext", "problemtext", "problemstatement", "questioncontent", "squestion", "goal"),
    "q",
)
_BEFORE = (
    *("instruction", "context", "passage", "article", "story", "body", "paragraph"),
    *("background", "scenario", "narrative", "premise", "document", "tabletitle", "table"),
)
_AFTER = ("input",)
_SPEAKERS = {
    "human": "user",
    "gpt": "assistant",
    "model": "assistant",
    "function_call": "assistant",
}


@dataclass
class Question:
    parts: list[str] = field(default_factory=list)
    """The columns, in the prompt's order."""
    optional: set[str] = field(default_factory=set)
    system: str | None = None
    messages: str | None = None
    """A dialogue that one question can't hold. `parts` then has its last turn before any reply."""
    reply: str | None = None
    """The turn that follows it, which may hold the answer."""
    advice: str | None = None
    """What to ask the user, if the problem may need more than these parts."""

    @property
    def template(self) -> str:
        if len(self.parts) == 1:
            return self.parts[0]
        return "\n\n".join(f"{{{part}{'?' * (part in self.optional)}}}" for part in self.parts)


def find_question(look: Look) -> Question:
    stems = (f"{column}.stem" for column in all_named(look, ["question"]))
    main = named(look, _QUESTIONS, is_text) or next(filter(look.values, stems), None)
    question = Question([main]) if main else _from_turns(look)
    if question.messages or not question.parts:
        return question
    for column in all_named(look, (*_BEFORE, *_AFTER)):
        values = look.values(column)
        if column in question.parts or (values and repeats(look, column, question.parts)):
            continue
        if any(isinstance(value, dict | list | bytes) for value in values):
            if not question.parts[-1].startswith(f"{column}."):
                question.advice = (
                    f"Does the problem need {column!r}? It is no text, so name its parts in a "
                    f"template, as in {{{column}.0}}, or leave it out."
                )
            continue
        place = len(question.parts) if plain(column) in _AFTER else -1
        question.parts.insert(place, column)
        # Later rows may lack an input, though the first ones have theirs.
        if len(values) < len(look.rows) or plain(column) in _AFTER:
            question.optional.add(column)
    return question


def repeats(look: Look, column: str, parts: list[str]) -> bool:
    """Whether the column says nothing that these parts don't."""

    def squeezed(value: object) -> str:
        return "".join(str(value or "").split())

    return all(
        squeezed(cell(row, column)) in "".join(squeezed(cell(row, part)) for part in parts)
        for row in look.rows
    )


def _from_turns(look: Look) -> Question:
    for column in look.columns:
        for turns in (column, f"{column}.0", *fields(look, column)):
            for who, what in (("role", "content"), ("from", "value")):
                if mostly(look.values(turns), lambda value: isinstance(value, list)) and (
                    look.values(f"{turns}.0.{who}") and look.values(f"{turns}.0.{what}")
                ):
                    question = _dialogue(look, turns, who, what)
                    if turns == f"{column}.0" and look.values(f"{column}.1"):
                        question.advice = f"Which of the dialogues in {column!r} is the problem?"
                    return question
    return Question()


def _dialogue(look: Look, turns: str, who: str, what: str) -> Question:
    def speaker(turn: object) -> str:
        name = str(cell(turn, who))
        return _SPEAKERS.get(name, name)

    orders = {tuple(map(speaker, value)) for value in look.values(turns) if isinstance(value, list)}
    order = min(orders, key=len)
    is_answered = all(each[-1] == "assistant" for each in orders)
    start = int(order[0] == "system")
    question = Question([f"{turns}.{start}.{what}"])
    is_plain = len(orders) == 1 and order[start:] in (("user",), ("user", "assistant"))
    if not (is_plain and mostly(look.values(question.parts[0]), is_text)):
        reply = f"{turns}.-1.{what}" if is_answered else None
        return Question([f"{turns}.{-1 - is_answered}.{what}"], messages=turns, reply=reply)
    if is_answered:
        question.reply = f"{turns}.{start + 1}.{what}"
    if start:
        wordings = set(map(str, look.values(first := f"{turns}.0.{what}")))
        if len(wordings) == 1 and len(look.rows) > 1:
            question.system = wordings.pop()
        else:
            question.parts.insert(0, first)
    return question
