"""Profiles against a stand-in for the server, with its faults."""

import asyncio
import json

import pytest
from filelock import FileLock

import rlprep
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.rollouts.dumps import pin_dumps
from rlprep_verl import ScorerError
from tests.support.chat_server import ChatServer, choice, varied
from tests.support.ports import free_port
from tests.support.upstream import gsm8k_repo, gsm8k_rows

ROWS = 24


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiled")
    copy = gsm8k_repo(folder / "copy", train=gsm8k_rows(ROWS), test=gsm8k_rows(2, start=1000))
    rlprep.build("openai/gsm8k", from_=copy, store=folder / "store")
    return folder / "store"


@pytest.fixture
def server():
    with ChatServer().running() as running:
        yield running


@pytest.fixture
def profile(built, server, tmp_path, quick_retries):
    usual = {"endpoint": server.endpoint, "model": "m", "output": tmp_path / "out", "samples": 4}
    return lambda **options: rlprep.profile("openai/gsm8k", store=built, **usual | options)


def rollouts(tmp_path):
    return list(map(json.loads, (tmp_path / "out/rollouts.jsonl").read_text().splitlines()))


def number(body):
    return int(body["messages"][-1]["content"].split()[2])


def test_the_command_scores_each_row_and_prints_the_flag(cli, built, server, tmp_path, monkeypatch):
    monkeypatch.setenv("RLPREP_PROFILE_API_KEY", "sesame")
    flags = ("--endpoint", server.endpoint, "--model", "m", "--output", "out", "--store", built)
    result = cli("profile", "openai/gsm8k", *flags)
    assert (result.code, server.keys) == (0, {"Bearer sesame"})
    assert result.stdout.endswith(f"--rollouts {tmp_path / 'out'}\n")
    assert {"temperature", "top_p", "top_k", "min_p", "max_tokens"} <= server.requests[0].keys()
    assert sum(line["score"] for line in rollouts(tmp_path)) == 8
    assert [d.path.name for d in pin_dumps(["out"], tmp_path)] == ["rollouts.jsonl"]
    server.answer = lambda body: (500, "no sesame")
    failed = cli("profile", "openai/gsm8k", *flags, "--split", "test", "--json")
    assert (failed.code, failed.json["server_errors"], failed.json["pass_rate"]) == (1, 2, None)
    assert "sesame" not in failed.stdout + (tmp_path / "out/failures.log").read_text()


def test_a_higher_limit_and_a_torn_line_ask_only_for_what_is_missing(profile, server, tmp_path):
    profile(limit=5)
    file = tmp_path / "out/rollouts.jsonl"
    file.write_bytes(file.read_bytes()[:-9])
    summary = profile(limit=7, concurrency=1)
    assert (summary.responses, summary.new_responses) == (28, 9)
    assert sorted(body["n"] for body in server.requests[5:]) == [1, 4, 4]
    assert len({(line["row_id"], line["sample"]) for line in rollouts(tmp_path)}) == 28


def test_responses_outlive_a_scorer_that_fails(profile, server, monkeypatch):
    score = RowScorer.score

    def failing(self, row, response):
        if response.endswith("#### 2"):
            raise ScorerError("It broke.")
        return score(self, row, response)

    with monkeypatch.context() as patch:
        patch.setattr(RowScorer, "score", failing)
        with pytest.raises(rlprep.Error, match="3 responses have no score: It broke"):
            profile(limit=3)
    assert profile(limit=1).unscored == 2
    assert (profile(limit=3).responses, len(server.requests)) == (12, 3)


def test_an_edited_scorer_scores_the_earlier_responses_again(server, tmp_path):
    (table := tmp_path / "rows.csv").write_text("q,a\nWhat is 1 plus 1?,2\nAnd 2 plus 2?,4\n")
    (file := tmp_path / "mine.py").write_text("def f(response, truth):\n    return 0\n")
    usual = {"scorer": f"{file}:f", "store": tmp_path / "store"}
    release = rlprep.build(name="acme/sums", from_=table, question="q", answer="a", **usual)
    usual |= {"endpoint": server.endpoint, "model": "m", "output": tmp_path / "out"}
    assert rlprep.profile(release, limit=1, **usual).pass_rate == 0
    file.write_text("def f(response, truth):\n    return 1.0\n")
    (tmp_path / "out/arrived.log").write_text('{"row_id": "torn')
    summary = rlprep.profile(release, **usual)
    assert (summary.pass_rate, summary.new_responses) == (1, 8)
    assert [line["score"] for line in rollouts(tmp_path)] == [1] * 16
    assert "has changed" in summary.warnings[0]
    assert not rlprep.profile(release, **usual).warnings


def test_a_scorer_that_cannot_work_is_found_before_any_request(profile, server, monkeypatch):
    def failing(self, row, response):
        raise ScorerError("No sandbox.")

    monkeypatch.setattr(RowScorer, "score", failing)
    with pytest.raises(rlprep.Error, match=r"no row was sampled\. No sandbox"):
        profile()
    assert not server.requests


def test_other_settings_and_a_second_run_are_refused(profile, tmp_path):
    profile(limit=1)
    with pytest.raises(rlprep.Error, match=r'model was "m", and is now "n"; .*temperature was 1.0'):
        profile(model="n", temperature=0.5)
    with FileLock(tmp_path / "out/.lock"), pytest.raises(rlprep.Error, match="Another profile"):
        profile()


@pytest.mark.parametrize(
    "answer",
    [
        lambda body: varied(body)[:1],
        lambda body: (400, "Too many.") if body["n"] > 1 else varied(body),
        lambda body: (422, "Unsupported: top_k") if "top_k" in body else varied(body),
        lambda body: [choice("", "abort"), *varied(body)[:3]],
    ],
)
def test_each_row_gets_its_samples_from_a_limited_server(profile, server, answer, tmp_path):
    server.answer = answer
    assert profile(limit=3).responses == 12
    assert len({line["response"] for line in rollouts(tmp_path)}) == 12


def test_failures_are_counted_apart_and_transient_ones_are_retried(profile, server):
    faults = [(503, ""), (200, "{"), (429, "")]
    answers = {
        0: (400, "This model's maximum context length is 9 tokens."),
        1: (400, "Bad image."),
        2: [choice("Well,", "length")] * 4,
    }
    server.answer = lambda b: faults.pop() if faults else answers.get(number(b)) or varied(b)
    summary = profile()
    assert (summary.overlong_prompts, summary.server_errors, summary.cut_off) == (1, 1, 4)
    assert (summary.responses, summary.pass_rate) == (88, 1 / 88)
    assert "For 1 of 24 rows, all responses are the same" in summary.warnings[0]


def test_a_build_finds_the_profiles_pass_rate(profile, server, built, tmp_path):
    server.answer = lambda b: [choice(c["message"]["content"], "length") for c in varied(b)]
    summary = profile()
    assert (summary.passed, summary.wrong, summary.cut_off) == (0, 0, ROWS * 4)
    copy, out = built.parent / "copy", str(tmp_path / "out")
    with pytest.warns(UserWarning, match="count as they scored"):
        rated = rlprep.build("openai/gsm8k", from_=copy, rollouts=out, store=tmp_path / "store")
    metas = rated.scan().collect()["extra_info"].struct["meta"]
    rates = [json.loads(meta)["pass_rate"] for meta in metas]
    assert summary.pass_rate == sum(rates) / ROWS > 0


def test_an_outage_stops_the_run_and_leaves_no_scores(profile, server, tmp_path):
    server.answer = lambda body: varied(body) if number(body) < 2 else (502, "Down.")
    with pytest.raises(rlprep.Error, match="16 rows in a row got no response"):
        profile(concurrency=1)
    with pytest.raises(rlprep.Error, match="Can't reach"):
        profile(endpoint=f"http://127.0.0.1:{free_port()}/v1")
    assert len(rollouts(tmp_path)) == 8
    server.answer = varied
    assert profile().new_responses == (ROWS - 2) * 4


def test_the_server_is_kept_full_and_no_fuller_inside_a_running_loop(profile, server):
    full, opened = asyncio.Barrier(6), []

    async def when_full(body):
        opened.append(body)
        assert len(opened) <= 6
        await full.wait()
        opened.pop()
        return varied(body)

    async def cell():
        return profile(concurrency=6, timeout=60)

    server.answer = when_full
    assert (asyncio.run(cell()).responses, len(server.requests)) == (ROWS * 4, ROWS)
