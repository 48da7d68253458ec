"""Wrong labels planted in GSM8K's test split, against GPT-3's four responses to each problem."""

import json
import random
from itertools import product

import pyarrow.parquet as pq
import pytest

from benchmarks.scorers import read_responses
from rlprep.pipelines.audit.suspects import find_suspects
from rlprep.pipelines.audit.suspects.findings import Sample
from rlprep.pipelines.audit.suspects.labels import Agreement, Ballot
from rlprep.pipelines.own_scorers.scoring import RowScorer
from tests.pipelines.building import built, published

SEED, PLANTED_SHARE = 0, 0.1
TUNING, REPORTING = 0, 1


@pytest.fixture(scope="module")
def planted(shared_data, tmp_path_factory):
    """The release, each row's responses, and the true label of each row that was given another."""
    folder, chance = tmp_path_factory.mktemp("planted"), random.Random(SEED)
    test = shared_data / "hub/openai/gsm8k/main/test-00000-of-00001.parquet"
    problems, truths = pq.read_table(test).to_pylist(), {}
    for problem in problems:
        problem["answer"] = int(problem["answer"].rpartition("####")[2].replace(",", ""))
    for n in chance.sample(range(len(problems)), round(PLANTED_SHARE * len(problems))):
        truth = truths[n] = problems[n]["answer"]
        slips = {truth + 1, truth - 1, truth * 2, truth * 10, chance.choice(problems)["answer"]}
        problems[n]["answer"] = chance.choice(sorted(slips - {truth}))
    (folder / "train.jsonl").write_text("\n".join(map(json.dumps, problems)))
    release = built(
        folder / "train.jsonl", None, question="question", answer="answer", scorer="number"
    )
    rows = {row["extra_info"]["index"]: row | {"responses": []} for row in published(release)}
    for line in read_responses(shared_data / "responses/gsm8k_gpt3.jsonl"):
        rows[line["index"]]["responses"].append(line)
    return release, rows, truths


def measured(doubted, truths, half):
    """Recall and precision among the even or the odd rows."""
    found, wrong = ({n for n in each if n % 2 == half} for each in (doubted, truths))
    return len(found & wrong) / len(wrong), len(found & wrong) / max(len(found), 1)


def test_the_thresholds_are_the_best_on_one_half(planted):
    release, rows, truths = planted
    scorer, ballots = RowScorer(release), {}
    for n, row in rows.items():
        if n % 2 == TUNING:
            ballots[n] = Ballot(row, scorer)
            for text in (line["response"] for line in row["responses"]):
                ballots[n].add(Sample(text, False, None, False, "", scorer.score(row, text)))

    def merit(agreement):
        """F0.5, since a person has to read every suspect."""
        doubted = [n for n, ballot in ballots.items() if ballot.doubt(agreement)]
        recall, precision = measured(doubted, truths, TUNING)
        print(f"{agreement}: recall {recall:.1%}, precision {precision:.1%}")
        return 1.25 * precision * recall / (0.25 * precision + recall)

    grid = product([(2, 0.5), (3, 0.6), (4, 0.9)], [0.2, 0.25])
    assert merit(Agreement()) == max(merit(Agreement(*votes, label)) for votes, label in grid)


def test_recall_and_precision_on_the_other_half(planted, tmp_path):
    release, rows, truths = planted
    places = {row["extra_info"]["row_id"]: n for n, row in rows.items()}
    lines = (
        {"row_id": row_id, "response": line["response"], "score": float(line["correct"])}
        for row_id, n in places.items()
        for line in rows[n]["responses"]
    )
    (tmp_path / "gpt3.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = find_suspects(release, [str(tmp_path / "gpt3.jsonl")], RowScorer(release), tmp_path)
    doubted = {places[each.row_id]: each for each in found.suspects if each.kind == "label"}

    recall, precision = measured(doubted, truths, REPORTING)
    solved = [n for n in truths if sum(line["correct"] for line in rows[n]["responses"]) >= 3]
    print(f"Recall {recall:.1%}, precision {precision:.1%}")
    assert recall >= 0.2
    assert precision >= 0.5
    # The model limits recall: wherever it mostly solves a problem, its answer is proposed.
    assert all(float(doubted[n].proposed.replace(",", "")) == truths[n] for n in solved)
    # The recorded rewards are by the true labels, so they can differ only on planted rows.
    assert {places[each.row_id] for each in found.suspects if each.kind != "label"} <= set(truths)
