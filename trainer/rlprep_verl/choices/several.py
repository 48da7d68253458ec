"""Reading a list of letters, such as `A, C and D`, as one choice."""

import re

from rlprep_verl.choices.letters import LABEL, Label, Options
from rlprep_verl.choices.words import AND, BECAUSE, OR
from rlprep_verl.labels import PLACES

_MOST_LETTERS = 26
_GAP = r"(?: |\\[ ,;]){0,3}"
_JOINT = re.compile(rf"\)?{_GAP}(?:[,;、]{_GAP})?(?:(?:{AND}|\\?&|\\text\{{ ?and ?\}}){_GAP})?")
_LEFT_OPEN = re.compile(rf"\)?[ ,;、&]+(?:{AND})?")
_SPACED_LETTER = re.compile(r" [A-Z]\b")
# In `A, and C is a trap` the second letter opens a clause, and is not on the list.
_OWN_CLAUSE = re.compile(rf" (?!{AND}|{OR}|{BECAUSE}|(?:are|only)\b)[a-z]")
_PLURAL = re.compile(
    r"((?:^|\b(?:[Tt]he|[Mm]y|[Cc]orrect|[Rr]ight|[Ff]inal) )[Aa]nswer"
    r"|\b(?:[Cc]orrect|[Rr]ight) (?:option|choice|statement))s(?:( are\b)|(?=\**:))",
    re.MULTILINE,
)


def in_singular(text: str) -> str:
    """With `the answer is` for `the answers are`, which is how statements are known."""
    return _PLURAL.sub(lambda found: found[1] + " is" * bool(found[2]), text)


def is_set(reference: str) -> bool:
    """Whether it is two or more letters in the order of the alphabet."""
    return bool(re.fullmatch("[A-Z]{2,}", reference)) and list(reference) == sorted(set(reference))


class SeveralOptions(Options):
    """Options of which several may be chosen. A list is one label, whose letter is like `AC`."""

    def members(self, letter: str) -> set[str]:
        return set(letter)

    def has(self, letter: str) -> bool:
        return all(PLACES[each] < self.count for each in letter)

    def text(self, letter: str) -> str:
        return super().text(letter) if len(letter) == 1 else ""

    def label(self, match: re.Match[str]) -> Label | None:
        if not (first := self._item(match)):
            return None
        text, letters, last = match.string, set(first.letters), first
        for _ in range(_MOST_LETTERS):
            joint = _JOINT.match(text, last.end)
            following = LABEL.match(text, joint.end()) if joint else None
            item = self._item(following) if following else None
            if not item or _OWN_CLAUSE.match(text, item.end):
                break
            # Options that merely stand side by side with their texts are a copy of the prompt.
            if not text[last.end : item.start].strip() and last.end - last.start > len("**(A)**"):
                break
            letters, last = letters | set(item.letters), item
        if _LEFT_OPEN.fullmatch(text, last.end):
            return None
        return Label(("".join(sorted(letters)),), first.start, last.end, first.is_plain)

    def _item(self, match: re.Match[str]) -> Label | None:
        run = match["letters"]
        whole = Label(tuple(run), *match.span(), not (match["noun"] or match["closing"]))
        if len(run) > 1:
            is_run = len(set(run)) == len(run) if self.texts else is_set(run)
            return whole if is_run and self.has(run) else None
        is_listed = run.isupper() and _SPACED_LETTER.match(match.string, match.end())
        return super().label(match) or (whole if is_listed else None)
