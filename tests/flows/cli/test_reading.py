"""`rlprep sources`, `show` and `rejected`."""

import pytest

from tests.support.stores import GSM8K
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

UNRULY = "[bold]x[/red] :smile: \x1b]0;title\x07 \x9b2J \u202e"
TAMED = r"[bold]x[/red] :smile: \x1b]0;title\x07 \x9b2J \u202e"


@pytest.fixture
def built(cli, tmp_path):
    train = gsm8k_rows(30) + gsm8k_rows(25) + [gsm8k_row(UNRULY, "")]
    copy = gsm8k_repo(tmp_path / "copy", train=train, test=gsm8k_rows(2, start=1000))
    return cli("build", GSM8K, "--from", copy, "--json").json


def test_sources_says_which_stock_verl_can_score(cli):
    listed = {s["name"]: s["stock_verl_scores"] for s in cli("sources", "--json").json["sources"]}
    assert (listed[GSM8K], listed["openai/aqua_rat"]) == (True, False)
    assert [line.split()[0] for line in cli("sources").stdout.splitlines()[1:]] == list(listed)


def test_show_repeats_what_the_build_said(cli, built):
    for pin in ("", "@latest", f"@{built['version']}"):
        assert cli("show", GSM8K + pin, "--json").json == built


def test_show_helps_with_a_wrong_name_or_version(cli, built):
    assert "Did you mean openai/gsm8k?" in cli("show", "gsm8k").stderr
    assert built["version"] in cli("show", f"{GSM8K}@0123").stderr


def test_rejected_lists_a_screenful_and_json_lists_all(cli, built):
    lines = cli("rejected", GSM8K).stdout.splitlines()
    assert lines[0].startswith("train row 30  duplicate: ")
    assert lines[-1].startswith("20 of 26 rejected rows")
    assert [row["row"] for row in cli("rejected", GSM8K, "--json").json["rows"]] == [*range(30, 56)]


@pytest.mark.parametrize(
    ("flags", "total", "listed"),
    [("--reason invalid", 1, 1), ("--split test", 0, 0), ("--limit 3", 26, 3)],
)
def test_rejected_filters(cli, built, flags, total, listed):
    found = cli("rejected", GSM8K, *flags.split(), "--json").json
    assert (found["total"], len(found["rows"])) == (total, listed)


def test_rejected_names_a_changed_file(cli, built, store):
    (file,) = store.rglob("rejected-*")
    file.write_bytes(b"Q" + file.read_bytes()[1:])
    assert f"{file} is missing or was changed" in cli("rejected", GSM8K, "--json").json["error"]


def test_dataset_text_is_shown_and_never_obeyed(cli, built):
    assert TAMED in cli("rejected", GSM8K, "--reason", "invalid").stdout
    assert TAMED in cli("build", GSM8K, "--from", "copy", "--max-invalid", "0").stderr
    as_json = cli("rejected", GSM8K, "--reason", "invalid", "--json")
    assert as_json.json["rows"][0]["question"] == UNRULY
    assert as_json.stdout.replace("\n", "").isprintable()


def test_a_licence_cannot_add_lines_to_the_summary(cli, gsm8k_copy):
    (gsm8k_copy / "README.md").write_text('---\nlicense: "mit\\nGive verl:\\e[2J"\n---\n')
    lines = cli("build", GSM8K, "--from", gsm8k_copy).stdout.splitlines()
    assert lines[1].endswith(r"licence mit Give verl:\x1b[2J")


def test_a_reader_that_stops_early_causes_no_error(rlprep):
    process = rlprep.start("sources")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
