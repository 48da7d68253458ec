"""`choice`: the right letters, with no hedging. An option with a right one's text is right too."""

from rlprep_verl.choices.letters import Options
from rlprep_verl.choices.several import SeveralOptions, in_singular, is_set
from rlprep_verl.choices.statements import Choice, final_choice
from rlprep_verl.grade import Grade, ScorerError, Task
from rlprep_verl.labels import PLACES
from rlprep_verl.reading.answers import marked_answer
from rlprep_verl.reading.boxes import MAX_ANSWER_CHARS

_DELIMITED = {"\\boxed": "boxed", "\\fbox": "boxed", "<answer>": "answer_tags"}


def grade(response: str, task: Task) -> Grade:
    reference, texts = str(task.reference).strip().upper(), task.options
    # With no options at hand, any single letter may be one.
    is_several = is_set(reference) and PLACES.get(reference, len(texts)) >= len(texts)
    count = len(texts) or (26 if len(reference) == 1 or is_several else len(PLACES))
    options = (SeveralOptions if is_several else Options)(texts, count)
    if not (is_several or reference in PLACES) or not options.has(reference):
        raise ScorerError(f"The reference {reference[:80]!r} is not the letter of an option.")
    text = response.strip()
    if len(text) > MAX_ANSWER_CHARS:  # The mark keeps a letter at the cut from opening the text.
        text = f"\N{HORIZONTAL ELLIPSIS}{text[-MAX_ANSWER_CHARS:]}"
    choice = final_choice(in_singular(text) if is_several else text, options)
    if not choice or not _is_whole(text, choice, options):
        return Grade(0.0, False)
    # What would be paid as one letter is never paid as several too, or it could hedge.
    if is_several and len(choice.letter) > 1 and final_choice(text, Options(texts, count)):
        return Grade(0.0, False)
    format_ok = choice.is_stated
    if task.answer_format != "statement":
        marked = _marked_choice(text, task.answer_format, options)
        if marked and marked.letter != choice.letter:
            return Grade(0.0, False)
        format_ok = bool(marked and marked.is_stated)
    letter = choice.letter
    is_right = letter == reference or _texts(letter, options) == _texts(reference, options)
    return Grade(float(is_right), format_ok, letter)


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


def _texts(letter: str, options: Options) -> list[tuple[str, str]]:
    """Two options with no text may be two pictures, so they don't count as the same."""
    texts = {each: options.text(each) for each in options.members(letter)}
    return sorted((text, "" if text else each) for each, text in texts.items())
