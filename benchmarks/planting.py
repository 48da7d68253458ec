"""Generates copies and look-alikes of real problems. An edit that doesn't apply gives None."""

import re

DRAWING = re.compile(r"(?s)\[asy\].*?\[/asy\]")
# A word of prose, which is no LaTeX command and no environment's name.
WORD = re.compile(r"(?<![\\\w{])[A-Za-z]{4,}(?![\w}])")
HAN = re.compile("[\u4e00-\u9fff]")

LATEX = (
    (r"\\frac", r"\\dfrac"),
    (r"\\binom", r"\\dbinom"),
    (r"\\cdot\b", r"\\times"),
    (r"\\le\b", r"\\leq"),
    (r"\\ge\b", r"\\geq"),
    (r"\\ldots", r"\\dots"),
    (r"\^(\w)", r"^{\1}"),
    (r"(?<![\\a-z])\(([^()]*[0-9][^()]*)\)", r"\\left(\1\\right)"),
    (r"(?<![\\$])\$([^$]+)\$", r"\\(\1\\)"),
)
SYNONYMS = {
    "find": "determine",
    "compute": "work out",
    "what is": "give",
    "how many": "what number of",
    "each": "every",
    "has": "owns",
    "buys": "purchases",
    "if": "assuming",
    "such that": "for which",
    "total": "overall",
    "number": "count",
    "equal": "identical",
    "smallest": "least",
    "largest": "greatest",
    "已知": "设",
    "求": "计算",
    "若": "如果",
    "则": "那么",
}
PREAMBLES = (
    "Solve the following problem, and explain your reasoning.\n\n{}",
    "You are a careful tutor. A student asks: {}\nPut the final result in a box.",
    "**Question:** {}\n\n**Solution:**",
    "请解答下面的题目。{}",
)
NUMBERED_PREAMBLES = (
    "Problem 17. {}",
    "[2019 Spring Contest, Round 2, 5 points] {}",
    "You have 10 minutes and 3 attempts. {} Use at most 200 words.",
    "Worksheet 4 - {}",
)


def _one_of(pattern, text, random, change):
    """Change one match. Drawings are code, which nobody rewords."""
    prose = DRAWING.sub(lambda drawing: " " * len(drawing[0]), text)
    if not (found := list(re.finditer(pattern, prose))):
        return None
    match = random.choice(found)
    return text[: match.start()] + change(match[0]) + text[match.end() :]


def respaced(text, random):
    text = re.sub(r" *([=+,]) *", lambda sign: random.choice(("{}", " {} ")).format(sign[1]), text)
    return re.sub(r"\s+", lambda _: random.choice((" ", "  ", "\n")), text)


def respaced_inside_words(text, random):
    def split(word):
        cut = random.randrange(1, len(word))
        return f"{word[:cut]} {word[cut:]}"

    for _ in range(3):
        text = _one_of(WORD, text, random, split) or text
    text = _one_of(r"(?<= )[a-z]+ [a-z]+", text, random, lambda two: two.replace(" ", "")) or text
    return HAN.sub(lambda character: character[0] + random.choice(("", " ")), text)


def recased(text, random):
    return random.choice((str.upper, str.lower, str.title))(text)


def other_latex(text, random):
    for pattern, replacement in LATEX:
        text = re.sub(pattern, replacement, text)
    return text


def words_changed(text, random):
    pattern = "(?i)" + "|".join(w if HAN.match(w) else rf"(?<!\\)\b{w}\b" for w in SYNONYMS)
    for _ in range(2):
        text = _one_of(pattern, text, random, lambda word: SYNONYMS[word.lower()]) or text
    return text


def word_dropped(text, random):
    pattern = r"\b(?:the|that|of|then|total|all|some|also|same|there|his|her|value|real)\b|[的个]"
    return _one_of(pattern, text, random, lambda _: "")


def word_added(text, random):
    added = random.choice(("exactly", "really", "actually", "particular"))
    pattern = r"\b(?:the|is|are|has|of)\b"
    return _one_of(pattern, text, random, lambda word: f"{word} {added}") or _one_of(
        "[为是]", text, random, lambda word: f"恰好{word}"
    )


def typo(text, random):
    def slip(word):
        at = random.randrange(1, len(word) - 1)
        head, letter, following, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
        return head + random.choice((following + letter, following, letter * 2 + following)) + tail

    return _one_of(WORD, text, random, slip)


def preamble(text, random):
    return random.choice(PREAMBLES).format(text)


def preamble_with_numbers(text, random):
    return random.choice(NUMBERED_PREAMBLES).format(text)


def given_options(text, random):
    form = random.choice(("\n{}) {}", " ({}) {}", r" $\textbf{{({})}}\ {}\qquad$"))
    return text + "".join(form.format(letter, random.randrange(200)) for letter in "ABCD")


def several_at_once(text, random):
    for change in random.choice((words_changed, word_added, typo)), other_latex, respaced, preamble:
        text = change(text, random) or text
    return text


def other_numbers(text, random):
    if not re.search("[0-9]", DRAWING.sub("", text)):
        return None
    return re.sub("[0-9]+", lambda number: str(int(number[0]) + random.randint(1, 9)), text)


def one_digit(text, random):
    return _one_of("[0-9]", text, random, lambda d: random.choice("123456789".replace(d, "")))


def one_digit_in_a_preamble(text, random):
    return (changed := one_digit(text, random)) and preamble_with_numbers(changed, random)


def decimal_point(text, random):
    return _one_of(r"(?<![0-9.,])[0-9]{2}(?![0-9.,])", text, random, ".".join)


def one_sign(text, random):
    return _one_of(r"\+|(?<= )-(?= )", text, random, {"+": "-", "-": "+"}.get)


COPIES = (
    respaced,
    respaced_inside_words,
    recased,
    other_latex,
    words_changed,
    word_dropped,
    word_added,
    typo,
    preamble,
    preamble_with_numbers,
    given_options,
    several_at_once,
)
LOOK_ALIKES = (other_numbers, one_digit, one_digit_in_a_preamble, decimal_point, one_sign)
