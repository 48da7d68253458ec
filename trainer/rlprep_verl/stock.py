"""What verl can score by itself."""

_NUMINA = ("aops_forum", "synthetic_math", "amc_aime", "synthetic_amc", "cn_k12", "olympiads")

# The keys of `default_compute_score` in verl 0.9.1, less `searchR1_*`: that scorer wants its ground
# truth as a dict, and a published one is always text.
_KEYS = frozenset(
    {
        "openai/gsm8k",
        "lighteval/MATH",
        "DigitalLearningGmbH/MATH-lighteval",
        "HuggingFaceH4/MATH-500",
        "math",
        "math_dapo",
        "math_dapo_reasoning",
        *(f"numina_{part}" for part in _NUMINA),
        "hiyouga/geometry3k",
        "codecontests",
        "apps",
        "codeforces",
        "taco",
    }
)


def stock_verl_scores(data_source: str) -> bool:
    """Whether unmodified verl has a scorer for published rows with this `data_source`."""
    return data_source in _KEYS or data_source.startswith("aime")
