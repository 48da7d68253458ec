"""lm-eval's verdicts on IFEval's constraints. This runs in verl's environment.

Two kinds, number_sentences and capital_word_frequency, need nltk's trained Punkt model, which is a
download. They run on nltk's own Punkt algorithm, untrained, with a few abbreviations. All else is
lm-eval's code as it is.
"""

import random
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

ABBREVIATIONS = {"mr", "mrs", "ms", "dr", "st", "jr", "vs", "inc", "u.s", "a.m", "p.m"}


def main(cases):
    import langdetect
    import nltk

    # The parent packages would import all of the harness, which is not installed.
    root = Path(find_spec("lm_eval").origin).parent
    for name, folder in (("lm_eval", root), ("lm_eval.tasks", root / "tasks")):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(folder)]
    with patch.object(nltk, "download"):  # The import would fetch the model.
        from lm_eval.tasks.ifeval import instructions_util, utils

    punkt = nltk.tokenize.PunktSentenceTokenizer()
    punkt._params.abbrev_types = ABBREVIATIONS
    instructions_util._get_sentence_tokenizer = lambda: punkt
    nltk.tokenize.sent_tokenize = lambda text, language="english": punkt.tokenize(text)
    langdetect.DetectorFactory.seed = 0

    def verdict(kind, arguments, response):
        random.seed(0)
        row = utils.InputExample(0, [kind], "", [arguments])
        return utils.test_instruction_following_strict(row, response).follow_all_instructions

    return [verdict(*case) for case in cases]
