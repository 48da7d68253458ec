import io

import pytest
from PIL import Image

from rlprep.pipelines.curate import near_duplicates
from rlprep.pipelines.likeness import near_duplicates as repeats
from rlprep.pipelines.likeness.minhash import MAX_CANDIDATES
from tests.pipelines.building import AQUA, aqua_row, built, indexes, rejected
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_card, write_parquet

pytestmark = pytest.mark.slow

TANK = "A tank holds 120 litres and loses 15 litres a day. What is left after 3 days?"
NO_NUMBERS = "A traveller walks from {} to the coast and back. How often does she pass the mill?"


def deduplicated(repo, train, **splits):
    return built(gsm8k_repo(repo, train=train, **splits), near_dedup=True)


def town(number):
    return "".join(
        "bcdfghjklm"[int(digit)] + vowel
        for digit, vowel in zip(f"{number:04}", "aeou", strict=True)
    )


@pytest.fixture
def comparisons(monkeypatch):
    made, compare = [], repeats.is_near_duplicate
    monkeypatch.setattr(repeats, "is_near_duplicate", lambda *two: made.append(1) or compare(*two))
    return made


def test_the_first_stays_and_the_others_name_it(repo):
    texts = [
        "What is 1 + 1?",
        TANK,
        TANK.upper(),
        "Please solve: " + TANK.replace("a day", "daily"),
    ]
    release = deduplicated(repo, [gsm8k_row(text, 75) for text in texts])
    assert rejected(release) == [
        (n, "near_duplicate", "nearly repeats train row 1") for n in (2, 3)
    ]


def test_another_answer_or_number_stays(repo):
    rows = [gsm8k_row(TANK, 75), gsm8k_row(TANK.upper(), 76), gsm8k_row(TANK.replace("3", "4"), 75)]
    assert indexes(deduplicated(repo, rows)) == [0, 1, 2]


@pytest.mark.parametrize(
    ("one", "other"),
    [("0.5", ".5"), ("2", "2.00"), ("3", "\N{FULLWIDTH DIGIT THREE}"), ("4^2", "4²")],
)
def test_one_number_written_in_two_ways_is_compared(repo, one, other):
    rows = [gsm8k_row(TANK.replace("15", number), 75) for number in (one, other)]
    assert indexes(deduplicated(repo, rows)) == [0]


def test_held_out_rows_stay_and_their_repeats_leave_the_training_rows(repo):
    texts = [TANK.replace("120", str(n)) for n in range(100, 140)]
    rows = [gsm8k_row(text, 75) for text in texts + [text.upper() for text in texts]]
    source = gsm8k_repo(repo, train=rows)
    held_out = indexes(built(source, test_share=0.3), "test")
    release = built(source, test_share=0.3, near_dedup=True)
    assert indexes(release, "test") == held_out
    assert sorted(n % 40 for n in indexes(release)) == sorted(
        {*range(40)} - {n % 40 for n in held_out}
    )


def test_evaluation_rows_stay(repo):
    test = [gsm8k_row(TANK, 75), gsm8k_row(TANK.upper(), 75)]
    assert indexes(deduplicated(repo, gsm8k_rows(2), test=test), "test") == [0, 1]


def test_a_row_goes_only_if_it_repeats_one_that_stays(repo):
    second = TANK.replace("tank holds", "barrel contains")
    third = second.replace("loses", "leaks").replace("left", "remaining")
    release = deduplicated(repo, [gsm8k_row(text, 75) for text in (TANK, second, third)])
    assert indexes(release) == [0, 2]


def test_choices_are_compared_by_the_right_options_text(repo):
    rows = [
        aqua_row(TANK, ["75", "80", "1", "2", "3"], "A"),
        aqua_row(TANK.upper(), ["70", "75", "1", "2", "3"], "B"),
        aqua_row(TANK.lower(), ["60", "75", "1", "2", "3"], "A"),
    ]
    write_parquet(repo / "raw/train-0.parquet", rows)
    write_card(repo, {"raw": {"train": "raw/train-*"}})
    assert indexes(built(repo, AQUA, near_dedup=True)) == [0, 2]


def test_the_same_words_about_another_image_stay(repo):
    def row(text, colour):
        Image.new("RGB", (32, 32), colour).save(data := io.BytesIO(), "PNG")
        return {"problem": text, "answer": "3", "images": [{"bytes": data.getvalue(), "path": "a"}]}

    rows = [
        row("<image>Find x.", "red"),
        row("<image>Find x.", "blue"),
        row("<image>find x", "red"),
    ]
    write_parquet(repo / "data/train-0.parquet", rows)
    write_card(repo, {"default": {"train": "data/train-*"}})
    assert indexes(built(repo, "hiyouga/geometry3k", near_dedup=True)) == [0, 1]


def test_the_version_does_not_depend_on_how_the_rows_are_cut(repo, tmp_path, monkeypatch):
    texts = [NO_NUMBERS.format(town(n % 20)) for n in range(40)]
    rows = [gsm8k_row(text.upper() if n >= 20 else text, 2) for n, text in enumerate(texts)]
    whole = deduplicated(repo, rows)
    assert indexes(whole) == [*range(20)]
    for n in range(0, 40, 7):
        write_parquet(tmp_path / f"cut/main/train-{n:02}.parquet", rows[n : n + 7])
    write_card(tmp_path / "cut", {"main": {"train": "main/train-*"}})
    monkeypatch.setattr(near_duplicates, "_SLICE_BYTES", 5000)
    cut = built(tmp_path / "cut", near_dedup=True)
    assert (cut.manifest.version, rejected(cut)) == (whole.manifest.version, rejected(whole))


def test_100_000_rows_of_one_template_with_their_own_numbers_need_no_comparison(repo, comparisons):
    rows = [gsm8k_row(TANK.replace("120", str(n)), 75) for n in range(100_000)]
    assert rejected(deduplicated(repo, rows)) == []
    assert not comparisons


def test_one_template_without_numbers_needs_few_comparisons(repo, comparisons):
    rows = [gsm8k_row(NO_NUMBERS.format(town(n)), 2) for n in range(2000)]
    assert rejected(deduplicated(repo, rows)) == []
    # The screen lets through only the towns that are spelled with the same letters.
    assert 0 < len(comparisons) < len(rows) / 5


def test_one_calculation_with_other_names_costs_a_fixed_few_comparisons_a_row(repo, comparisons):
    rows = [gsm8k_row(TANK.replace("tank", town(n)), 75) for n in range(300)]
    assert indexes(deduplicated(repo, rows)) == [0]
    assert 0 < len(comparisons) <= MAX_CANDIDATES * len(rows)
