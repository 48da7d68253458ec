"""Finding the question in a response that repeats it, and taking it out."""

import re
from collections.abc import Iterator

# Case, spacing, sentence marks and the marks of Markdown and of formulas may change in a copy.
_IGNORED = b" \t\r\n\f\v.?!,$*\"'"
_SMALL = bytes(range(256)).lower()
_SMALL_WITH_BREAKS = bytes(10 if byte in b".?!" else byte for byte in _SMALL)
_IGNORED_BUT_BREAKS = _IGNORED.translate(None, b".?!\n")
_WIDE_MARKS = {"。": ".", "\uff1f": "?", "\uff01": "!", "\uff0c": ",", "\u2019": "'", "\xa0": " "}
_KEPT = re.compile(f"[^{re.escape(_IGNORED.decode())}]")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?:\s|(?=[^\x00-\x7f]))|\n")
_PROSE = re.compile(r"(?<![\\\w])[^\W\d]{2,40} \S{1,40} \S|(?:[\u3040-\u9fff]\d{0,9}){4}")
_OPTION = re.compile(r"\W{0,3}[a-j][.):]")
# A copy of a sentence ends where a sentence does, and takes its closing marks with it.
_END_OF_COPY = re.compile(r"(?:[ $*\"']|,\$){0,6}(?:[.?!]{1,3}(?!\d)[$*\"']{0,4}|(?=\n)|\Z)")
_OPTIONS = re.compile(
    r"\s{0,9}(?:(?:options|choices|answer choices):\s{0,9})?"
    r"\(?a[.):][^\n]{0,300}?\s{1,3}\(?b[.):][^\n]{0,300}(?:\n{1,2} ?\(?[c-j][.):][^\n]{0,300}){0,8}"
)
_VERDICT = re.compile(r"answer(?! choices)|correct|boxed|####")
_WORD = re.compile(r"\w+")
_MIN_PIECE_BYTES = 8
_MAX_PIECES = 200
_MAX_CHARS = 100_000


def without_echo(text: str, question: str) -> str:
    """The text without its copies of the question, or of whole sentences of the question."""
    if not question or not _may_echo(text, question):
        return text
    # An answer further back than this could be a copy that went unseen.
    text = text[-_MAX_CHARS:]
    plain = _plain(text)
    places = [kept.start() for kept in _KEPT.finditer(plain)]
    kept, end = [], 0
    for first, last, is_whole in sorted(_copies(_squeezed(plain), _plain(question))):
        start, stop = places[first], places[last - 1] + 1
        ending = _END_OF_COPY.match(plain, stop)
        if not ending and not (is_whole and plain[stop].isspace()):
            continue
        stop = ending.end() if ending else stop
        if start >= end:
            kept.append(text[end:start])
        if stop > end:
            # The question mark is kept, so that the text before it is not read as an answer.
            kept.append(" ?\n" if ending and "?" in ending[0] else "\n")
            options = _OPTIONS.match(plain, stop)
            end = options.end() if options and not _VERDICT.search(options[0]) else stop
    rest = "".join(kept) + text[end:]
    return rest.lstrip(" ?\n") if _KEPT.search(rest) else ""


def only_echoes(response: str, question: str) -> bool:
    """Whether the response has no words but a passage of the question, or copies of it."""
    said, asked = word_run(response), word_run(question)
    return (said.replace(asked, "") if asked else said) in asked


def word_run(text: str) -> str:
    """The words in lower case, each with a space on both sides."""
    return "".join(f" {word} " for word in _WORD.findall(text.lower()))


def _may_echo(text: str, question: str) -> bool:
    """A quick look for any piece of the question. Bytes are many times faster to change here."""
    if not (text.isascii() and question.isascii()):
        text, question = _plain(text), _plain(question)
    said = text.encode(errors="ignore").translate(_SMALL, _IGNORED)
    asked = question.encode(errors="ignore").translate(_SMALL_WITH_BREAKS, _IGNORED_BUT_BREAKS)
    for piece in asked.split(b"\n", _MAX_PIECES):
        if len(piece) >= _MIN_PIECE_BYTES and piece in said:
            return True
    return len(asked) < 100 and asked.replace(b"\n", b"") in said


def _copies(said: str, question: str) -> Iterator[tuple[int, int, bool]]:
    """Where the question or a run of its sentences stands in the squeezed text, and which it is.

    A run must hold a sentence of prose. A bare value or one option may well be the answer.
    """
    whole = _squeezed(question)
    if len(whole) > 2:
        yield from ((start, start + len(whole), True) for start in _places(whole, said))
    sentences: list[str] = []
    for line in question.split("\n", _MAX_PIECES):
        if not (sentences and _OPTION.match(line)):
            sentences += [part for part in _SENTENCE_END.split(line) if _KEPT.search(part)]
    sentences = sentences[-_MAX_PIECES:]
    pieces = [_squeezed(sentence) for sentence in sentences]
    is_prose = [bool(_PROSE.search(sentence)) for sentence in sentences]
    for index, piece in enumerate(pieces):
        for start in _places(piece, said) if is_prose[index] else ():
            end = start + len(piece)
            yield start, end, False
            for later in range(index + 1, len(pieces)):
                if is_prose[later] or not said.startswith(pieces[later], end):
                    break
                end += len(pieces[later])
                yield start, end, False


def _places(piece: str, text: str) -> Iterator[int]:
    start = text.find(piece)
    while start >= 0:
        yield start
        start = text.find(piece, start + len(piece))


def _squeezed(text: str) -> str:
    return "".join(_KEPT.findall(text))


def _plain(text: str) -> str:
    """In small letters and with narrow marks, and with every character in its place."""
    text = text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower()
    for wide, narrow in _WIDE_MARKS.items():
        text = text.replace(wide, narrow)
    return text
