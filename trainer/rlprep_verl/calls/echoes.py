"""Telling a reply from the question handed back."""

import re

_WORD = re.compile(r"\w+")


def words(text: str) -> str:
    """The words in lower case, each with a space on both sides."""
    return "".join(f" {word} " for word in _WORD.findall(text.lower()))


def only_echoes(reply: str, question: str) -> bool:
    """Whether the reply has no words but a passage of the question, or copies of it."""
    said, asked = words(reply), words(question)
    return (said.replace(asked, "") if asked else said) in asked
