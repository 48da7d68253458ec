"""The words that announce an answer, in languages other than English.

They cover the 14 languages of MMMLU, and Russian. Each has a label (`Antwort: C`) and a sentence
(`Die richtige Antwort ist C`). Every alternative begins with a plain letter or a set of them,
which lets `re` pass over it at once.
"""

# ruff: noqa: RUF001

_COLON = r"\**\s?[:：]"
# Yoruba is written with its tones, precomposed or not, and without them.
_YORUBA = r"[IiÌìÀ]\u0300?d[aá]\u0301?h[uù]\u0300?n"

# The noun, what may qualify it, and the verb. All three are separate words.
_SPACED = (
    ("[Aa]ntwort", "", "ist|lautet|wäre"),
    ("[Rr]espuesta", "correcta|final", "es|sería"),
    ("[Rr][ée]ponse", "correcte|finale|exacte", "est|serait"),
    ("[Rr]isposta", "corretta|giusta|esatta|finale", "è|e'"),
    ("[Rr]esposta", "correta|certa|final", "é|seria"),
    ("[Jj]awaban(?:nya)?", "yang|paling|benar|tepat|akhir(?:nya)?", "adalah|ialah"),
    ("[Jj]ibu", "sahihi|la|mwisho", "ni"),
    (_YORUBA, r"t[^\s.]{1,5}|p[^\s.]{1,5}|y[^\s.]{1,3}|n[aá]\S{1,3}", "ni"),
    ("[Оо]твет", "", "[—–-]|это"),
    ("إجابة", "الصحيحة|النهائية", "هي"),
    ("اجابة", "الصحيحة|النهائية", "هي"),
    ("جواب", "الصحيح|النهائي", "هو"),
    ("उत्तर", "", "है|होगा"),
    ("উত্তর(?:টি)?", "", "হলো?|হচ্ছে|হবে"),
)
_OTHERS = (
    r"答案(?:】|\**\s?[:：]|(?:应该|应当|应|就|也)?(?:是|为|為|选(?!项)))",
    rf"答[え复曰]?{_COLON}",
    rf"正解(?:{_COLON}|は、?)",
    r"答えは、?",
    r"回答は、?",
    r"解答は、?",
    rf"답변?(?:{_COLON}|은)",
    r"উত্তরঃ",
    # Hindi and Bengali put the verb after the answer, or leave it out.
    r"उत्तर(?= (?:विकल्प )?[*(]{0,3}[A-Z0-9])",
    r"উত্তর(?= [*(]{0,3}[A-Z0-9])",
)


def _spaced(noun: str, qualifiers: str, verbs: str) -> str:
    qualified = rf"(?: (?i:{qualifiers})){{0,3}}" if qualifiers else ""
    return rf"{noun}{qualified}(?:{_COLON}| (?:{verbs})(?![^\s:*]))"


ANNOUNCEMENT = "(?:" + "|".join([*(_spaced(*words) for words in _SPACED), *_OTHERS]) + ")"
"""A pattern, without capturing groups, that ends where the answer begins."""
