import pytest

from tests.pipelines.tokens.tiny import TEMPLATE, tiny_tokenizer

NAME = "openai/gsm8k"


@pytest.fixture
def build(cli, gsm8k_copy, tmp_path):
    tiny_tokenizer(tmp_path / "tiny")
    tiny_tokenizer(tmp_path / "wordy", TEMPLATE + "ten tokens")

    def call(*flags):
        return cli("build", NAME, "--from", gsm8k_copy, "--instruction=", "--json", *flags)

    return call


def room(cli, *releases):
    overrides = cli("verl-args", *releases, "--json").json["overrides"]
    return dict(each.split("=", 1) for each in overrides).get("data.max_prompt_length")


def test_a_tokenizer_added_later_gives_the_same_version_its_lengths(cli, build):
    version = build().json["version"]
    assert room(cli, NAME) is None
    again = build("--tokenizer", "tiny").json
    assert (again["version"], again["status"]) == (version, "unchanged")
    assert again["findings"]["longest_prompts"] == {"train": 20, "test": 23}
    cli("tag", f"{NAME}@{version}", "paper")
    assert {room(cli, NAME + pin) for pin in ("", f"@{version}", "@paper")} == {"23"}
    assert "Longest prompt, in tokens: train 20, test 23." in cli("show", NAME).stdout


def test_the_newest_build_decides_even_if_it_repeats_an_older_one(cli, build):
    for tokenizer, longest in ("tiny", "23"), ("wordy", "33"), ("tiny", "23"):
        version = build("--tokenizer", tokenizer).json["version"]
        assert room(cli, NAME) == room(cli, f"{NAME}@{version}") == longest


def test_an_unpromoted_build_counts_for_its_version_only(cli, build):
    build()
    version = build("--tokenizer", "tiny", "--no-promote").json["version"]
    assert (room(cli, NAME), room(cli, f"{NAME}@{version}")) == (None, "23")


def test_a_changed_tokenizer_folder_is_counted_again(cli, build, tmp_path):
    build("--tokenizer", "tiny")
    tiny_tokenizer(tmp_path / "tiny", TEMPLATE + "!")
    assert build("--tokenizer", "tiny").json["findings"]["longest_prompts"]["test"] == 24


@pytest.mark.parametrize(
    ("flags", "what"),
    [(["wordy"], "tokenizers"), (["tiny", "--template-options.a=1"], "template options")],
)
def test_releases_counted_differently_get_no_length(cli, build, flags, what):
    build("--name", "a", "--tokenizer", "tiny")
    build("--name", "b", "--tokenizer", *flags)
    assert room(cli, "a", "b") is None
    assert f"counted with different {what}" in cli("verl-args", "a", "b").stderr


def test_a_recipes_options_are_typed_and_reach_verl(cli, gsm8k_copy, tmp_path):
    tiny_tokenizer(tmp_path / "recipes" / "tiny")
    (tmp_path / "recipes" / "a.yaml").write_text(
        f"dataset: {NAME}\nfrom: {gsm8k_copy}\ninstruction: ''\ntokenizer: tiny\n"
        "template_options: {enable_thinking: false, code: 007, turns: 2}\n"
    )
    assert cli("build", "recipes/a.yaml").code == 0
    overrides = cli("verl-args", NAME, "--json").json["overrides"]
    start = "++data.apply_chat_template_kwargs"
    expected = {f"{start}.enable_thinking=false", f'{start}.code="007"', f"{start}.turns=2"}
    assert {"data.max_prompt_length=28", *expected} <= set(overrides)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-prompt-tokens", "9"], "needs 'tokenizer'"),
        (["--tokenizer", "tiny", "--max-prompt-tokens", "0"], "greater than 0"),
        (["--tokenizer", "tiny", "--template-options.truncation=true"], "'truncation' is not for"),
        (["--tokenizer", "tiny", "--tools", "missing.yaml"], "Can't read the tool schemas"),
    ],
)
def test_wrong_usage_is_explained(build, flags, message):
    result = build(*flags)
    assert result.code == 2
    assert message in result.stdout
