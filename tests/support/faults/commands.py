"""What befalls `export` and `profile`. No half file may pass for whole, and a rerun completes."""

import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq

from tests.support.chat_server import ChatServer, choice
from tests.support.faults.builds import Job
from tests.support.faults.campaign import Campaign
from tests.support.faults.editions import edition_of, questions
from tests.support.stores import GSM8K

_SAMPLES = 2


def harm_export(campaign: Campaign) -> None:
    """Each export replaces that of an earlier round, or the one that counted the lines."""
    folder = campaign.scratch / "exported"
    job = _job(campaign, "export", folder=folder, target="trl")
    _count_lines(campaign, job)
    _harm(campaign, job, most_bytes=8000)
    assert len(set(_exported(folder).values())) <= 1, "files of two exports lie side by side"
    campaign.run("none", [job], {"done"})
    label = f"{GSM8K}@{campaign.moves[-1].version}"
    assert _exported(folder) == {"train": label, "test": label}
    assert all(path.is_file() for path in folder.iterdir()), "unfinished files were left"


def _exported(folder: Path) -> dict[str, str]:
    """The release in each split's file. Fails if one lacks a row."""
    releases = {}
    for file in folder.glob("*.parquet"):
        rows = pq.ParquetFile(file).read().to_pylist()
        asked = [re.search(r"(Edition|Test).*?\?", str(row["prompt"]))[0] for row in rows]
        assert asked == questions(edition_of(asked), file.stem)
        (releases[file.stem],) = {row["release"] for row in rows}
    return releases


def harm_profile(campaign: Campaign) -> None:
    folder = campaign.scratch / "profiled"
    with ChatServer(_right_answers).running() as server:
        model = {"endpoint": server.endpoint, "model": "model", "samples": _SAMPLES}
        job = _job(campaign, "profile", output=folder, concurrency=4, **model)
        _count_lines(campaign, job)
        shutil.rmtree(folder, ignore_errors=True)
        _harm(campaign, job, most_bytes=12000)
        kept, arrived = (
            _whole_lines(folder / "rollouts.jsonl"),
            _whole_lines(folder / "arrived.log"),
        )
        server.requests.clear()
        campaign.run("none", [job], {"done"})
    lines = [json.loads(line) for line in (folder / "rollouts.jsonl").read_bytes().splitlines()]
    wanted = len(questions(0, "train")) * _SAMPLES
    assert len(lines) == len(_samples(lines)) == sum(line["acc"] for line in lines) == wanted
    assert lines[: len(kept)] == kept
    asked = sum(request["n"] for request in server.requests)
    # The server may hear of the killed run's last requests only now.
    assert 0 <= asked - (wanted - len(_samples(kept + arrived))) <= 4 * _SAMPLES


def _right_answers(body: dict) -> list[dict]:
    number = int(re.search(r"what is (\d+)", str(body["messages"]))[1])
    return [choice(f"Try {body['seed'] + n}.\n#### {number + 1}") for n in range(body["n"])]


def _whole_lines(file: Path) -> list[dict]:
    text = file.read_bytes() if file.exists() else b""
    return [json.loads(line) for line in text.split(b"\n")[:-1]]


def _samples(lines: list[dict]) -> set[tuple[str, int]]:
    return {(line["row_id"], line["sample"]) for line in lines}


def _job(campaign: Campaign, command: str, **options: object) -> Job:
    keywords = {"release": GSM8K, "store": campaign.store, **options}
    return Job(keywords, campaign.scratch, command, env=campaign.env)


def _count_lines(campaign: Campaign, job: Job) -> None:
    if job.command not in campaign.lines:
        (ending,) = campaign.run("none", [replace(job, moment=sys.maxsize)], {"done"})
        campaign.lines[job.command] = ending.lines


def _harm(campaign: Campaign, job: Job, most_bytes: int) -> None:
    random, ended = campaign.random, {"failed", "done"}
    match random.choice(("kill", "kill", "disk", "download" if campaign.proxy else "disk")):
        case "kill":
            killed = replace(job, **campaign.kill_options(job.command))
            campaign.run(f"{job.command}, kill -9", [killed], {"killed", "done"})
        case "disk":
            limited = replace(job, file_limit=random.randrange(most_bytes))
            campaign.run(f"{job.command}, full disk", [limited], ended)
        case "download":
            cuts = random.choices(("cut", "cut with no length"), k=random.randint(1, 6))
            harm = f"{job.command}, cut download"
            campaign.run_spoiled(harm, [job], ended, *cuts, method="GET", path="/train-")
