"""The words that hedge an answer or take it back, as pieces of patterns.

Every scorer reads them from here, so a hedge that fails for a letter fails for a number too.
"""


def any_of(spaced: str, attached: str = "") -> str:
    """Whole words in either case, or words of scripts that put no space around them."""
    words = rf"\b(?i:{spaced})(?!\w)"
    return f"(?:{words}|{attached})" if attached else words


_OR = (
    "or|oder|ou|oppure|atau|t[aà]b[ií]|или|либо|أو|او",
    "或者?|还是|または|もしくは|あるいは|또는|혹은|अथवा|অথবা",
)
_MAYBE = (
    "maybe|perhaps|possibly|alternatively|vielleicht|quizás?|tal vez|peut-être|forse|talvez"
    "|mungkin",
    "也可能|也许|或许",
)
OR, MAYBE = any_of(*_OR), any_of(*_MAYBE)
HEDGE_CUE = "|".join((*_OR, *_MAYBE))
"""The same words in lower case and without boundaries, which is many times quicker to find."""
COULD_BE = any_of("(?:could|might|may)(?: also| well)? be")
INTERJECTION = "(?i:but|wait|no|actually|however|hmm|oops|sorry)"
"""What a response says before it takes an answer back."""
BOUND = any_of("more|less|fewer|above|below|over|under|up|so|greater|higher|lower|larger|smaller")
"""After `or`, these make a value only a bound or an estimate."""
