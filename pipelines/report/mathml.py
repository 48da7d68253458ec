"""One LaTeX formula as MathML. Only what is listed here reaches a page."""

import html
import re
from itertools import accumulate
from xml.etree import ElementTree

from markupsafe import Markup, escape
from math_core import LatexToMathML

from rlprep.pipelines.errors import visible

_MOST_CHARS = 2000
_MOST_DEPTH = 30
_ELEMENTS = re.compile(
    "math|mrow|mi|mn|mo|mtext|mspace|mfrac|msqrt|mroot|msub|msup|msubsup|munder|mover|munderover"
    "|mmultiscripts|mprescripts|mtable|mtr|mtd|mpadded|mphantom|menclose"
)
_ATTRIBUTES = re.compile(
    "display|displaystyle|scriptlevel|mathvariant|form|stretchy|symmetric|largeop|movablelimits"
    "|accent|accentunder|linethickness|lspace|rspace|minsize|maxsize|width|notation|columnspan"
)
# A length is small and not negative, so that a formula can't cover other text.
_VALUE = re.compile(r"[a-z ]+|\d(?:\.\d+)?[a-z]*")
# The pages allow no inline style, so `report.css` has a class for each that lays out a table.
_LAYOUT = re.compile(r"text-align: (?:left|right)|border-(?:top|right|bottom|left)|width: 50")
# A comment would hide text, and a macro could grow past the limits.
_REFUSED = re.compile(r"(?<!\\)%|\\(?:[gex]?def|let|(?:re)?newcommand|providecommand)(?![a-zA-Z])")
_HTML_ENTITY = re.compile(r"&(?!lt;|gt;|amp;)[a-zA-Z]+;")
_SYMBOLS = str.maketrans({"∠": r"\angle ", "△": r"\triangle "})
_SYNONYMS = {
    "mbox": r"\text{#1}",
    "textnormal": r"\text{#1}",
    "dotsb": r"\cdots",
    "dotsm": r"\cdots",
}
_CONVERTER = LatexToMathML(macros=_SYNONYMS, fancy_error=False, allow_unreliable_rendering=True)


def mathml(latex: str, *, is_block: bool = False) -> Markup | None:
    """None if the formula doesn't parse, or is too long or too deep."""
    if len(latex) > _MOST_CHARS or _REFUSED.search(latex) or visible(latex) != latex:
        return None
    if max(accumulate((c == "{") - (c == "}") for c in latex), default=0) > _MOST_DEPTH:
        return None
    try:
        made = _CONVERTER.convert_with_local_state(latex.translate(_SYMBOLS), displaystyle=is_block)
        root = ElementTree.fromstring(_HTML_ENTITY.sub(lambda name: html.unescape(name[0]), made))
        return Markup(_allowed(root, 0)) if "".join(root.itertext()).strip() else None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # A panic in the library's Rust code is not an `Exception`.
        return None


def _allowed(element: ElementTree.Element, depth: int) -> str:
    """The element's markup. Of one that isn't listed, only the content stays."""
    if depth > _MOST_DEPTH:
        raise ValueError("The formula is too deep.")
    content = _text(element.text) + "".join(
        _allowed(child, depth + 1) + _text(child.tail) for child in element
    )
    if not _ELEMENTS.fullmatch(element.tag):
        return content
    kept = {k: v for k, v in element.items() if _ATTRIBUTES.fullmatch(k) and _VALUE.fullmatch(v)}
    if layout := _LAYOUT.findall(element.get("style", "")):
        kept["class"] = " ".join(each.replace(": ", "-") for each in layout)
    attributes = "".join(f' {name}="{value}"' for name, value in kept.items())
    return f"<{element.tag}{attributes}>{content}</{element.tag}>"


def _text(text: str | None) -> str:
    return str(escape(visible(text))) if text else ""
