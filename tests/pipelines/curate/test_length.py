import io
import json
from pathlib import Path

import pytest
from PIL import Image

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import built, indexes, rejected
from tests.pipelines.tokens.tiny import AROUND, TEMPLATE, tiny_tokenizer
from tests.support.upstream import gsm8k_repo, gsm8k_row, write_parquet


def of_lengths(*lengths, letter="q"):
    return [gsm8k_row(letter * (length - AROUND), 1) for length in lengths]


@pytest.fixture
def counted(repo):
    def call(train, test=None, template=TEMPLATE, **keys):
        gsm8k_repo(repo, train=train, test=test or of_lengths(10, letter="t"))
        folder = tiny_tokenizer(repo.parent / "tiny", template)
        return built(repo, tokenizer=str(folder), instruction="", **keys)

    return call


def test_the_limit_is_inclusive(counted):
    release = counted(of_lengths(1024, 1025), max_prompt_tokens=1024)
    assert indexes(release) == [0]
    assert rejected(release) == [(1, "too_long", "1025 tokens, and the limit is 1024")]
    assert release.manifest.findings.longest_prompts == {"train": 1024, "test": 10}


def test_tool_schemas_count_towards_the_limit(counted, tmp_path):
    schemas = [{"type": "function", "function": {"name": "add", "description": ""}}]
    schemas[0]["function"]["description"] = "d" * (200 - len(json.dumps(schemas)))
    (tools := tmp_path / "tools.json").write_text(json.dumps(schemas))
    release = counted(of_lengths(824, 900), max_prompt_tokens=1024, tools=str(tools))
    assert rejected(release) == [(1, "too_long", "1100 tokens, and the limit is 1024")]


def test_the_manifest_holds_the_tokenizer_and_the_distribution(counted):
    facts = counted(of_lengths(*range(11, 111))).manifest.findings.curation.length
    assert facts.tokenizer.files.keys() == {"tokenizer.json", "tokenizer_config.json"}
    spread = {"min": 11, "mean": 60.5, "p50": 60, "p90": 100, "p99": 109, "max": 110}
    assert dict(facts.lengths["train"]) == {"counted": 100, "uncounted": 0, **spread}


def test_long_evaluation_rows_are_reported_and_stay(counted):
    test = [*of_lengths(50, 51, 70, letter="t"), gsm8k_row("invalid " * 50, "")]
    release = counted(of_lengths(20), test, max_prompt_tokens=50, max_invalid=0.5)
    findings = release.manifest.findings
    assert indexes(release, "test") == [0, 1, 2]
    assert findings.longest_prompts["test"] == 70
    over = findings.curation.length.evaluation_over_limit["test"]
    assert [(row.row, row.tokens) for row in over.longest] == [(2, 70), (1, 51)]
    assert "'test' keeps 2 rows over the limit of 50" in findings.warnings[0]


def test_an_unpublished_split_is_not_reported(counted):
    test = of_lengths(70, letter="t")
    release = counted(of_lengths(20), test, max_prompt_tokens=50, split="train")
    assert release.manifest.findings.warnings == ()


def own_data(tmp_path, rows, template=TEMPLATE, **keys):
    recipe = Recipe(
        name="own",
        from_=str(write_parquet(tmp_path / "rows.parquet", rows)),
        question="q",
        answer="a",
        scorer="number",
        instruction="",
        store=str(tmp_path / "store"),
        tokenizer=str(tiny_tokenizer(tmp_path / "tiny", template)),
        **keys,
    )
    return build(recipe, ThreadRunner()).release


def test_a_limit_does_not_change_the_held_out_rows(tmp_path):
    rows = [{"q": "q" * n, "a": "1"} for n in range(1, 60)]
    free = own_data(tmp_path, rows, test_share=0.3)
    limited = own_data(tmp_path, rows, test_share=0.3, max_prompt_tokens=30)
    assert indexes(limited, "test") == indexes(free, "test")
    assert (
        limited.findings.longest_prompts["test"] > 30 >= limited.findings.longest_prompts["train"]
    )


def test_of_two_copies_the_one_that_fits_stays(counted):
    release = counted(
        [gsm8k_row("a" + " " * 99 + "b", 1), gsm8k_row("a b", 1)], max_prompt_tokens=50
    )
    assert indexes(release) == [1]


def test_a_row_that_the_template_refuses_does_not_stop_the_build(counted):
    template = "{% if 'x' in messages[0].content %}{{ raise_exception('No x') }}{% endif %}a"
    train = of_lengths(*range(10, 300)) + of_lengths(10, letter="x")
    limited = counted(train, template=template, max_prompt_tokens=50)
    detail = "the chat template fails on it, so verl can't use it: No x"
    assert rejected(limited) == [(290, "too_long", detail)]
    free = counted(train, template=template)
    assert rejected(free) == []
    assert "train" not in free.findings.longest_prompts
    assert "The first is train row 290: No x." in free.findings.warnings[0]


def test_tool_rows_without_schemas_get_a_warning(counted):
    release = counted(of_lengths(20), dataset="openai/gsm8k.tool")
    assert "2 rows with tools had no tool schemas counted" in release.findings.warnings[0]


def test_a_template_that_prints_the_date_gets_a_warning(counted):
    release = counted(of_lengths(20), template="{{ strftime_now('%Y') }}")
    assert release.findings.longest_prompts["train"] == 4
    assert "today's date" in release.findings.warnings[0]


def test_the_report_plots_tokens_and_names_no_local_path(counted, tmp_path):
    page = Path(counted(of_lengths(20, 30, 777)).report_url).read_text()
    assert "Prompt length, in tokens" in page
    assert "Median 30, from 20 to 777." in page
    assert "<dd>tiny, <code>" in page
    assert str(tmp_path) not in page


def image_rows():
    Image.new("RGB", (2, 2)).save(data := io.BytesIO(), "png")
    image = {"bytes": data.getvalue(), "path": "a.png"}
    texts = ["<image>ab", "<image><image>ab", "ab"]
    return [{"q": text, "a": "1", "pictures": [image] * text.count("<")} for text in texts]


def test_a_limit_on_images_needs_a_figure(tmp_path):
    with pytest.raises(UsageError, match="Give --tokens-per-image"):
        own_data(tmp_path, image_rows(), images="pictures", max_prompt_tokens=500)


def test_without_a_figure_images_leave_the_longest_prompt_unknown(tmp_path):
    findings = own_data(tmp_path, image_rows(), images="pictures").findings
    assert findings.longest_prompts == {}
    assert "has 2 rows with images" in findings.warnings[0]


def test_an_image_counts_with_what_the_template_puts_around_it(tmp_path):
    template = (
        "{% set content = messages[0].content %}{% if content is string %}{{ content }}{% else %}"
        "{% for part in content %}{{ part.text or '#' * 20 }}{% endfor %}{% endif %}"
    )
    keys = {"images": "pictures", "tokens_per_image": 100, "max_prompt_tokens": 200}
    release = own_data(tmp_path, image_rows(), template, **keys)
    assert rejected(release) == [(1, "too_long", "242 tokens, and the limit is 200")]
    assert release.findings.longest_prompts == {"train": 122}
