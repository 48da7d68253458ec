"""Rules for problems whose answer can be guessed, or doesn't show that they were solved."""

# ruff: noqa: RUF001

import polars as pl

from rlprep.pipelines.unfit.signs import ANSWER, PROSE, Rule, answer_if, has, onward, words

_OPENING = r"(?:^|[.:;!?)\]$。：；，）\n])[ *]*"
"""What stands before a command, as opposed to "one can show that"."""
_COMMAND = (
    r"find|determine|compute|calculate|evaluate|solve|simplify|express|estimate|factor|"
    r"write|give|list|describe|construct|derive|obtain|enter|state|discuss"
)
_QUERY = r"[?？]|\b(?:what|how m(?:any|uch))\b|求[^证]|计算|多少|化简|写出|判断"
_PROVE = r"(?:prove|show that|demonstrate that)\b"


def _yes_no() -> pl.Expr:
    verdict = r"^\[?(?:yes|no|true|false|是|否|是的|不是|对|错|正确|错误|能|不能)\]?$"
    whether = has(r"^(?:不?(?:存在|可以|可能|成立|会)|(?:im|not)?possible)$", ANSWER)
    is_asked = has(r"是否|能否|吗|\b(?:whether|is it possible)\b")
    explained = has(r"^(?:\\text\{)?(?:yes|no)[,，]", pl.col("ground_truth"))
    coded = words(r"\b[01]\b[$ ]{1,3}(?:for|if) (?:it is |the answer is )?.?(?:yes|true)\b")
    return pl.coalesce(
        answer_if(has(verdict, ANSWER) | explained | (whether & is_asked)),
        pl.when(ANSWER.is_in(["0", "1"])).then(coded),
    )


def _embedded_choice() -> pl.Expr:
    """Options that are labelled in order. Small letters label parts and conditions too."""
    # A letter or a brace before the bracket would make it a function's argument, as in P(A).
    styles = (
        r"(?:^|[\s$.?:;{~&一-龥。，；：]|\\q?quad)[(（](?:\\[a-z]+ ?\{)? ?X ?\}?[)）]",
        r"(?:^|\n|  |[?:;$] |\*\*|\\(?:q?quad|text) ?|bf ?\{|[一-龥。；：）)]\s?)X[.．:)]",
    )
    capitals = [
        ".+?".join(style.replace("X", f"(?-i:{letter})") for letter in "ABC") for style in styles
    ]
    inline = r"(?-i:\bA[.．、)].+?\bB[.．、)].+?\bC[.．、)])"
    is_letter = has(r"^\(?[a-e]\)?$|(?-i:^\([A-E]\)|^[A-H](?:,[A-H])+$)", ANSWER)
    loose = r"\ba[.)].+?\bb[.)]|\b(?:which of the following|(?:the|correct) letter)|下列"
    return pl.coalesce(
        words(capitals[0]),
        words(capitals[1]),
        words(r"\s+".join(rf"\({letter}\) ?[-+$\\0-9][^?;\n]*" for letter in "abcd")),
        words(r"(?-i:\bA[.)] [^.?]+ B[.)] [^.?]+ C[.)] [^.?]+ D[.)] )"),
        pl.when(is_letter).then(pl.coalesce(words(inline), words(loose))),
    )


def _proof() -> pl.Expr:
    """A problem that also asks for a value, and has one as its answer, can be checked."""
    command = onward(rf"{_OPENING}(?:{_PROVE}|求证|[试请]?证明)")
    asks_for_value = has(rf"\b(?:{_COMMAND})\b|{_QUERY}")
    return pl.coalesce(
        answer_if(has(r"^(?:proof|prove[dn]?|q\.?e\.?d|证明略?|见解析|略)$", ANSWER)),
        pl.when(ANSWER == "").then(onward(rf"\b{_PROVE}|求证|证明")),
        pl.when(~asks_for_value).then(command),
    )


def _multi_part() -> pl.Expr:
    """Labelled parts that each ask for something. A list of conditions asks for nothing."""
    asks = rf"(?:\b(?:{_COMMAND}|prove|show)\b|{_QUERY}|求证|证明|___)"
    first, second = "(?-i:1|a|i|I|Ⅰ|ⅰ)", "(?-i:2|b|ii|II|Ⅱ|ⅱ)"
    # Some sets join the parts into one answer, which then checks them all.
    is_joined = has(
        r"请(?:给出|提供)[^。]*[之的总]和|\bsum of (?:the|your|both|all)[a-z ]* answers"
    )
    parts = pl.coalesce(
        words(rf"{_label(first)}.*?{asks}.*?{_label(second)}.*?{asks}"),
        # One command may stand for all the parts, as in "Calculate: (1) ... (2) ...".
        words(
            r"(?:\b(?:calculate|compute|evaluate|simplify|factor)(?: the following[a-z ]*)?|"
            rf"计算|化简){_label(first)}.*?{_label(second)}"
        ),
    )
    return pl.when(~is_joined).then(parts)


def _label(mark: str) -> str:
    """A part's label opens a line or a sentence, unlike "f(1)" or "by equation (1)"."""
    stop = r"[.:;?!$_\]] +|[;?]|[。：；？，]\s*"
    before = rf"(?:^|\n[\s-]*|<br ?/?>|{stop}|  |\\item ?\[?|bf\{{|\[b\])(?:[*$]|\\+\()*"
    label = rf"\\?[(（][ $]?{mark}[ $]?\\?[)）]|{mark}\) |(?:part|question) {mark}\b"
    return rf"(?:{before}(?:{label})|（{mark}）)"


_HAS_WORD = ANSWER.str.contains(r"(?i)^[^0-9\\]*[a-z一-龥]")
YES_NO = Rule(_HAS_WORD | (ANSWER.is_in(["0", "1"]) & has("yes|true")), _yes_no)
EMBEDDED_CHOICE = Rule(
    _HAS_WORD | PROSE.str.contains(r"(?s)B ?\}?[.:)．）].*C ?\}?[.:)．）]|\(d\)"), _embedded_choice
)
PROOF = Rule(_HAS_WORD | has("prove|show that|demonstrate|证"), _proof)
MULTI_PART = Rule(
    PROSE.str.contains(r"(?:^|[^0-9a-z])(?:2|b|ii|II|Ⅱ|ⅱ)[ $]?\\?[)）]") | has("part |question "),
    _multi_part,
)
