"""Profiles against llama-server, and of a process that is killed."""

import asyncio
import json
import threading

from rlprep import build, profile
from tests.support.chat_server import ChatServer, varied
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows


def test_a_real_server_with_fewer_slots_than_samples(llama_server, tmp_path):
    rows = [*gsm8k_rows(1), gsm8k_row("Add these: " + "7 " * llama_server.context, 1)]
    copy = gsm8k_repo(tmp_path / "copy", train=rows, test=gsm8k_rows(1, start=1000))
    summary = profile(
        build("openai/gsm8k", from_=copy, store=tmp_path / "store"),
        endpoint=llama_server.endpoint,
        model=llama_server.model,
        output=tmp_path / "out",
        samples=llama_server.slots + 1,
        max_tokens=3,
    )
    assert (summary.responses, summary.overlong_prompts, summary.server_errors) == (5, 1, 0)
    assert summary.cut_off > 0


def test_a_killed_run_resumes_with_part_of_a_row(rlprep, gsm8k_copy):
    build("openai/gsm8k", from_=gsm8k_copy, store=rlprep.cwd / "rlprep-store")
    reached = threading.Event()

    async def one_at_a_time(body):
        if len(server.requests) == 12:
            reached.set()
            await asyncio.Event().wait()
        return varied(body)[:1]

    with ChatServer(one_at_a_time).running() as server:
        flags = ("--endpoint", server.endpoint, "--model", "m", "--output", "out", "--json")
        with rlprep.start("profile", "openai/gsm8k", *flags, "--concurrency", "1") as process:
            is_reached = reached.wait(300)
            process.kill()
        assert is_reached
        assert rlprep("profile", "openai/gsm8k", *flags).json["new_responses"] == 48 - 11
    lines = (rlprep.cwd / "out/rollouts.jsonl").read_text().splitlines()
    assert len({json.loads(line)["response"] for line in lines}) == len(lines) == 48
