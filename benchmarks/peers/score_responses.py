"""Runs three scorers in verl's environment, on the files of responses that stdin holds as JSON."""

import io
import json
import logging
import statistics
import sys
import time
from contextlib import redirect_stdout

from math_verify import parse, verify
from verl.utils.reward_score import default_compute_score

from rlprep_verl import compute_score


def ours(row):
    arguments = (row[key] for key in ("data_source", "response", "ground_truth", "extra_info"))
    return compute_score(*arguments)["score"] == 1


def stock(row):
    # verl doesn't know HardVerify by name, so its MATH scorer stands in.
    source = "lighteval/MATH" if "HardVerify" in row["data_source"] else row["data_source"]
    if source in ("codecontests", "apps", "codeforces", "taco"):
        raise NotImplementedError("it would run the responses")
    result = default_compute_score(source, row["response"], row["ground_truth"])
    return (result["score"] if isinstance(result, dict) else result) == 1


def plain_math_verify(row):
    if "options" in row or isinstance(row["ground_truth"], dict):
        raise NotImplementedError("not mathematics")
    return verify(parse(rf"\boxed{{{row['ground_truth']}}}"), parse(row["response"]))


def run(scorer, rows):
    verdicts, seconds = [], []
    for row in rows:
        start = time.perf_counter()
        try:
            verdicts.append(bool(scorer(row)))
        except NotImplementedError:
            return None
        seconds.append(time.perf_counter() - start)
    return {
        "verdicts": verdicts,
        "median": statistics.median(seconds),
        "mean": statistics.mean(seconds),
    }


def main():
    logging.disable(logging.WARNING)
    scorers = {"rlprep_verl": ours, "verl": stock, "math-verify": plain_math_verify}
    # Imports and the start of the workers are paid once in a run, and so are not timed.
    warm_up = {"data_source": "lighteval/MATH", "response": r"\boxed{x+x}", "ground_truth": "2x"}
    with redirect_stdout(io.StringIO()):  # verl's QA scorer prints samples.
        for scorer in scorers.values():
            scorer(warm_up | {"extra_info": {}})
        results = {
            file: {name: run(scorer, rows) for name, scorer in scorers.items()}
            for file, rows in json.load(sys.stdin).items()
        }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
