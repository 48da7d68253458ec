"""`rlprep verl-args`."""

import json
import shlex
import subprocess

import pytest

from tests.pipelines.rollouts.releases import release_with

SHELLS = {
    "pasted": "printf '%s\\n' {line}",
    "eval": "eval \"printf '%s\\n' $(cat line)\"",
    "xargs": "cat line | xargs printf '%s\\n'",
}


def settings(cli, *arguments):
    result = cli("verl-args", *arguments)
    assert result.code == 0, result.stderr
    return dict(word.split("=", 1) for word in shlex.split(result.stdout))


def refusal(cli, *arguments, code=1):
    result = cli("verl-args", *arguments)
    assert (result.code, result.stdout) == (code, "")
    return result.stderr


def test_it_lists_the_pinned_shards_and_our_reward_function(cli, store):
    first, second = release_with(store, "a"), release_with(store, "b")
    found = settings(cli, "a", "b", first.label)
    assert json.loads(found.pop("data.train_files")) == first.train_files + second.train_files
    assert json.loads(found.pop("data.val_files")) == first.val_files + second.val_files
    assert found == {
        "reward.custom_reward_function.path": "pkg://rlprep_verl",
        "reward.custom_reward_function.name": "compute_score",
    }


@pytest.mark.parametrize("folder", ["a b,c", 'it\'s "so" $y `z` $(w) ;&', "back\\slash é * ${x}"])
def test_every_shell_route_delivers_the_same_words(cli, tmp_path, folder):
    release_with(tmp_path / folder, "a", scorers={"taco": "stock"})
    arguments = ("verl-args", "a", "--store", tmp_path / folder, "--grpo-clip")
    line, words = cli(*arguments).stdout, cli(*arguments, "--json").json["overrides"]
    (tmp_path / "line").write_text(line)
    for script in SHELLS.values():
        output = subprocess.check_output(["sh", "-c", script.format(line=line)], text=True)
        assert output.splitlines() == words


def test_the_prompt_length_fits_every_split_of_every_release(cli, store):
    release_with(store, "a", {"train": {"longest_prompt": 90}, "test": {"longest_prompt": 20}})
    release_with(store, "b", {"train": {"longest_prompt": 30}, "test": {"longest_prompt": 120}})
    release_with(store, "c", {"train": {"longest_prompt": 30}})
    assert settings(cli, "a", "b")["data.max_prompt_length"] == "120"
    assert "data.max_prompt_length" not in settings(cli, "a", "c")
    assert "set data.max_prompt_length yourself" in cli("verl-args", "a", "c").stderr


def test_tool_rows_train_only_with_tool_rows(cli, store):
    tools, plain = release_with(store, "a", features=("tools",)), release_with(store, "b")
    release_with(store, "c", features=("images", "tools"))
    for names in "ab", "ba":
        message = refusal(cli, *names)
        assert f"{tools.label} has tool rows and {plain.label} has none" in message
        assert "mix" in message
    assert settings(cli, "a", "c")


def test_tool_rows_get_our_tool_or_the_users_or_a_note(cli, store):
    key = "actor_rollout_ref.rollout.multi_turn.tool_config_path"
    cli("build", "openai/gsm8k.tool", "--sample", "--name", "ours")
    release_with(store, "unknown", features=("tools",)), release_with(store, "plain")
    assert "rlprep_verl/tools/gsm8k.yaml" in settings(cli, "ours")[key]
    notes = cli("verl-args", "ours").stderr
    assert "verl ships no tool for these rows: it needs calc_gsm8k_reward" in notes
    assert key not in notes, "The overrides set it, so the user must not be asked to."
    assert "gives a second guess" in notes
    assert key not in settings(cli, "unknown")
    assert "Add --tool-config PATH" in cli("verl-args", "unknown").stderr
    for name in "ours", "unknown":
        assert settings(cli, name, "--tool-config", "/a b/t.yaml")[key] == '"/a b/t.yaml"'
    assert "has tool rows" in refusal(cli, "plain", "--tool-config", "t.yaml", code=2)


def test_a_reward_models_rows_train_alone(cli, store):
    release_with(store, "a", scorers={"chat": "model"})
    release_with(store, "b")
    assert "separate runs" in refusal(cli, "a", "b")
    assert "--strict does not apply" in refusal(cli, "a", "--strict", code=2)
    assert [key for key in settings(cli, "a") if "reward" in key] == ["reward.reward_model.enable"]


def test_a_benchmark_only_validates(cli, store):
    benchmark = release_with(store, "a", {"train": {"role": "evaluation"}})
    training = release_with(store, "b", {"test": {"role": "training"}})
    assert "nothing to train on" in refusal(cli, "a")
    assert json.loads(settings(cli, "a", "b")["data.val_files"]) == benchmark.val_files
    alone = settings(cli, "b")
    assert (alone["trainer.val_before_train"], alone["trainer.test_freq"]) == ("false", "-1")
    assert json.loads(alone["data.val_files"]) == training.train_files[-1:]


def test_a_release_with_a_lost_shard_is_refused(cli, store):
    release_with(store, "a")
    (shard,) = store.rglob("test-*")
    shard.unlink()
    assert shard.name in refusal(cli, "a")


def test_two_versions_of_one_release_get_a_note(cli, gsm8k_copy):
    old = cli("build", "openai/gsm8k", "--sample", "--name", "a", "--json").json
    cli("build", "openai/gsm8k", "--from", gsm8k_copy, "--name", old["name"])
    result = cli("verl-args", old["name"], f"{old['name']}@{old['version']}")
    assert "in several versions" in result.stderr


def test_tracing_selects_the_trainer_that_traces_and_says_what_it_costs(cli, store):
    release_with(store, "a")
    flags = ("a", "--trace", "weave", "--trace-samples", "3", "--no-token2text")
    found, trace = settings(cli, *flags), "actor_rollout_ref.rollout.trace"
    assert (found["trainer.use_v1"], found[f"{trace}.token2text"]) == ("false", "false")
    assert found[f"{trace}.max_samples_per_step_per_worker"] == "3"
    assert "24 x rollout.n" in cli("verl-args", *flags).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "a --token2text",
        "a --trace-samples 2",
        "a --trace wandb",
        "a --trace weave --trace-samples 0",
        *(f"a --advantage-clip {clip}" for clip in ("0", "-1", "nan", "inf")),
    ],
)
def test_wrong_usage_prints_no_overrides(cli, arguments):
    refusal(cli, *arguments.split(), code=2)


def test_several_validation_samples_switch_sampling_on(cli, store):
    release_with(store, "a"), release_with(store, "b", {"test": {"role": "training"}})
    found = settings(cli, "a", "--val-samples", "32")
    keys = (f"actor_rollout_ref.rollout.val_kwargs.{k}" for k in ("n", "do_sample", "temperature"))
    assert [found[key] for key in keys] == ["32", "true", "1.0"]
    assert "needs an evaluation split" in refusal(cli, "b", "--val-samples", "2", code=2)
    for wrong in ["--val-temperature=1"], ["--val-samples=2", "--val-temperature=0"]:
        assert "--val-temperature needs" in refusal(cli, "a", *wrong, code=2)
