"""`choice`: one letter, with no hedging. An option with the right one's text is right too."""

from rlprep_verl.choices.letters import Options
from rlprep_verl.choices.statements import Choice, final_choice
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.labels import PLACES
from rlprep_verl.reading.answers import MAX_ANSWER_CHARS, marked_answer

_DELIMITED = {"\\boxed": "boxed", "\\fbox": "boxed", "<answer>": "answer_tags"}


def grade(response: str, task: Task) -> Grade:
    reference, texts = str(task.reference).strip().upper(), task.options
    # With no options at hand, any single letter may be one.
    options = Options(texts, len(texts) or (26 if len(reference) == 1 else len(PLACES)))
    if reference not in PLACES or not options.has(reference):
        raise ScorerError(f"The reference {reference[:80]!r} is not the letter of an option.")
    text = response.strip()
    if len(text) > MAX_ANSWER_CHARS:  # The mark keeps a letter at the cut from opening the text.
        text = f"\N{HORIZONTAL ELLIPSIS}{text[-MAX_ANSWER_CHARS:]}"
    choice = final_choice(text, options)
    if not choice or not _is_whole(text, choice, options):
        return Grade(0.0, False)
    format_ok = choice.is_stated
    if task.answer_format != "statement":
        marked = _marked_choice(text, task.answer_format, options)
        if marked and marked.letter != choice.letter:
            return Grade(0.0, False)
        format_ok = bool(marked and marked.is_stated)
    is_right = choice.letter == reference or _have_one_text(choice.letter, reference, options)
    return Grade(float(is_right), format_ok, choice.letter)


def _is_whole(text: str, choice: Choice, options: Options) -> bool:
    """A box or a tag must close, and all that it holds must make the same choice."""
    if choice.marker not in _DELIMITED:
        return True
    marked = _marked_choice(text, _DELIMITED[choice.marker], options)
    return marked is not None and marked.letter == choice.letter


def _marked_choice(text: str, answer_format: str, options: Options) -> Choice | None:
    marked = marked_answer(text, answer_format)
    if not marked or marked.format != answer_format:
        return None
    return final_choice(f"Answer: {marked.text}", options)


def _have_one_text(letter: str, other: str, options: Options) -> bool:
    """Two options with no text may be two pictures, so they don't count as the same."""
    text = options.text(letter)
    return bool(text) and text == options.text(other)
