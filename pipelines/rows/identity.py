"""When two rows hold the same problem, or the same answer.

`row_id` rests on these forms and stays the same for good, so they must never change.
"""

from collections.abc import Callable

import polars as pl
from polars_hash import NonCryptographicHashingNameSpace as Hash

from rlprep.pipelines.columnar.text import rewritten, without_ascii_spaces
from rlprep.pipelines.kinds import kind_for
from rlprep.schemas.choice import option_under

# ASCII's separators, which are not whitespace and so survive `without_whitespace`.
_OPTION, _ANSWER, _IMAGE, _KEPT_GAP = "\x1f", "\x1e", "\x1d", "\x1c"

SETTING_KEY = "rlprep_setting"
"""The key in `meta` for the digest of a dialogue's other turns and of the tools on offer."""

MAY_COMPOSE = r"[^\x00-\u02ff\u2002-\u206f\u3001-\u3029\u4e00-\u9fff\uff00-\uffef]"
"""Normalising is slow, and a text without these characters is in NFC already."""

_OTHER_SPACES = r"[\s--[:ascii:]]+"

_ANSWER_NOISE = r"\\(?:left|right|displaystyle)\b|\\[!,;:]|\\?\$"
_ANSWER_REWRITES = (
    (r"\\[dt]frac", r"\frac"),
    (r"\\frac([0-9a-zA-Z])\x1c?", r"\frac{${1}}"),
    (r"(\\frac\{[^{}]*\}|\\sqrt)([0-9a-zA-Z])", r"${1}{${2}}"),
    (r"([_^])\{([0-9a-zA-Z])\}", r"${1}${2}"),
    (r"\{,\}", ","),
)
_NUMBER = r"^[+-]?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]*)(?:\.[0-9]*)?$"
_NUMBER_REWRITES = (
    (r"^\+|,", ""),
    (r"^(-?)\.", "${1}0."),
    (r"^(-?)0+([0-9])", "${1}${2}"),
    (r"(\.[0-9]*[1-9])0+$|\.0*$", "${1}"),
)


def _where(applies: pl.Series, change: Callable[[pl.Expr], pl.Expr], texts: pl.Series) -> pl.Series:
    """Change some values. Unlike `when().then()`, this spends no time on the others."""
    if not applies.any():
        return texts
    changed = texts.filter(applies).to_frame().select(change(pl.first())).to_series()
    return texts.clone().scatter(applies.arg_true(), changed)


def _with_gaps_marked(text: pl.Expr) -> pl.Expr:
    # A subscript takes one digit, so `\log_8 2` is `\log_82`. Matches can't overlap: `1 2 3`
    # takes two passes.
    gap = (r"([0-9])\s+([0-9])", f"${{1}}{_KEPT_GAP}${{2}}")
    return rewritten(text, ((r"(_[0-9])\s+", "${1}"), gap, gap))


def without_whitespace(text: pl.Expr) -> pl.Expr:
    """The text in NFC and without whitespace, except for a mark between two numbers."""
    return text.map_batches(_without_whitespace, pl.String, is_elementwise=True)


def _without_whitespace(texts: pl.Series) -> pl.Series:
    is_beyond_ascii = texts.str.len_bytes() != texts.str.len_chars()
    may_compose = texts.set(~is_beyond_ascii, None).str.contains(MAY_COMPOSE)
    texts = _where(may_compose, lambda rare: rare.str.normalize("NFC"), texts)
    texts = _where(texts.str.contains(r"[0-9]\s+[0-9]"), _with_gaps_marked, texts)
    texts = _where(is_beyond_ascii, lambda rare: rare.str.replace_all(_OTHER_SPACES, ""), texts)
    return without_ascii_spaces(texts)


def canonical_answers(answers: pl.Series) -> pl.Series:
    r"""One spelling for what plainly agrees: `\dfrac13` and `\frac{1}{3}`, `025` and `25`."""

    def spelled(answer: pl.Expr) -> pl.Expr:
        return rewritten(
            without_whitespace(answer.str.replace_all(_ANSWER_NOISE, "")), _ANSWER_REWRITES
        )

    is_unusual = ~answers.str.contains(r"^-?[1-9][0-9]*$")
    answers = _where(is_unusual, spelled, answers)
    is_number = is_unusual & answers.str.contains(_NUMBER)
    return _where(is_number, lambda number: rewritten(number, _NUMBER_REWRITES), answers)


def identify_without_options(drafts: pl.DataFrame) -> pl.DataFrame:
    return identify(drafts.drop("options", strict=False))


def identify(drafts: pl.DataFrame) -> pl.DataFrame:
    """`row_id`, and the keys by which rows are compared: `problem`, `answer` and `leak`.

    `drafts` needs `question` and `ground_truth`. `options`, `images`, `scorer` and `meta` count
    where it has them.
    """
    question, answer, options = pl.col("question"), pl.col("answer"), pl.col("options")
    forms = drafts.select(without_whitespace(question).alias("question"))
    forms = forms.with_columns(answer=canonical_answers(drafts["ground_truth"]))
    if "images" in drafts.columns:
        image = _IMAGE + hex_digest(pl.element().struct["bytes"])
        images = drafts.select(pl.col("images").list.eval(image).list.join("").fill_null(""))
        forms = forms.with_columns(question + images.to_series())
    if "scorer" in drafts.columns:
        forms = _by_kind(forms, drafts)
    if "meta" in drafts.columns and drafts["meta"].str.contains(SETTING_KEY, literal=True).any():
        setting = drafts["meta"].str.extract(rf'"{SETTING_KEY}":\s*"(\w+)"')
        forms = forms.with_columns(question + (_IMAGE + setting).fill_null(""))
    problem = leak = question
    if "options" in drafts.columns:
        # The right option's text is the answer: it may stand under several letters.
        choices = drafts.select("ground_truth", options.list.eval(without_whitespace(pl.element())))
        right = option_under(pl.col("ground_truth"), options)
        right = pl.when(pl.col("ground_truth") == "").then(pl.lit("")).otherwise(right)
        forms = forms.hstack(choices.select(options.list.join(_OPTION), right=right))
        answer = pl.when(options.is_null()).then(answer).otherwise("right")
        problem = pl.coalesce(question + _OPTION + options, question)
        leak = pl.when(options.is_null()).then(question).otherwise(question + _ANSWER + answer)
    return forms.select(
        row_id=hex_digest(problem + _ANSWER + answer),
        problem=Hash(problem).xxh3_64(),
        answer=Hash(answer).xxh3_64(),
        leak=Hash(leak).xxh3_64(),
    )


def _by_kind(forms: pl.DataFrame, drafts: pl.DataFrame) -> pl.DataFrame:
    """The forms of question and answer, as each row's kind defines them."""
    forms = forms.hstack(drafts.select(pl.selectors.matches("^(scorer|ground_truth|meta)$")))
    for scorer in drafts["scorer"].drop_nulls().unique():
        applies = pl.col("scorer").eq_missing(scorer)
        question, answer = kind_for(scorer).identity(pl.col("question"), pl.col("answer"))
        forms = forms.with_columns(
            question=pl.when(applies).then(question).otherwise("question"),
            answer=pl.when(applies).then(answer).otherwise("answer"),
        )
    return forms


def hex_digest(value: pl.Expr) -> pl.Expr:
    return Hash(value).xxh3_128(return_binary=True, byte_order="big").bin.encode("hex")
