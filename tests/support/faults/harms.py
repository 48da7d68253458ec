"""What befalls a build, and what must hold after each harm."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from tests.support.faults.builds import Ending, Job
from tests.support.faults.campaign import DONE, Campaign
from tests.support.faults.disk import PAGE
from tests.support.hub import CUT_OFF, HANG_UP

_WRITERS = 8
_ENDED = {"failed", *DONE}
_S3_FAULTS = (500, 503, 429, "lose the response", "lose the response")
_THROTTLING = (
    (503, "SlowDown", "Please reduce your request rate."),
    (400, "KMS.ThrottlingException", "Please reduce your request rate."),
)
_S3_WRITES = (".probe-", "/train-", "/report-", "manifest.json", "/builds/", "/refs/")
_S3_READS = ("list-type", "manifest.json", "/builds/", "/refs/")


def kill(campaign: Campaign) -> None:
    campaign.run("kill -9", [campaign.job(**campaign.kill_options("build"))], {"killed", *DONE})


def spoil_requests(campaign: Campaign) -> None:
    # Five in a row use up a stage's retries.
    _run_spoiled(campaign, "S3 faults", [campaign.job()], _ENDED, most=8)


def throttle(campaign: Campaign) -> None:
    faults = campaign.random.choices(_THROTTLING, k=campaign.random.randint(1, 6))
    allowed, path = DONE if len(faults) < 5 else _ENDED, campaign.random.choice(_S3_WRITES)
    (ending,) = campaign.run_spoiled(
        "S3 throttling", [campaign.job()], allowed, *faults, method="PUT", path=path
    )
    assert ending.version or "Please reduce your request rate" in ending.message, ending


def fill_disk(campaign: Campaign) -> None:
    assert campaign.disk
    # Staged rows make room when they go, so with them the commit would always fit.
    scratch, pages = campaign.random.choice(((campaign.scratch, 16), (campaign.disk.folder, 24)))
    with campaign.disk.nearly_full(campaign.random.randrange(pages) * PAGE) as limit:
        campaign.run("full disk", [campaign.job(scratch=scratch, file_limit=limit)], _ENDED)


def edit_upstream(campaign: Campaign) -> None:
    before = campaign.upstream.edition
    draft, file = campaign.upstream.draft()
    job = campaign.job(moment=_early(campaign), meanwhile=partial(draft.replace, file))
    (ending,) = campaign.run("edit upstream", [job], _ENDED)
    if ending.version:
        assert campaign.reader.load(ending.version) in (before, campaign.upstream.edition)
    if draft.exists():
        draft.replace(file)


def edit_in_place(campaign: Campaign) -> None:
    """A local input gets other rows, and keeps its inode, size and modification time."""
    upstream, before = campaign.upstream, campaign.upstream.edition
    draft, file = upstream.draft()
    editions = {before: file.read_bytes(), upstream.edition: draft.read_bytes()}
    assert len(set(map(len, editions.values()))) == 1
    edit = partial(_overwrite, file, editions[upstream.edition])
    job = campaign.job({"from_": str(upstream.repo)}, moment=_early(campaign), meanwhile=edit)
    (ending,) = campaign.run("edit in place", [job], _ENDED)
    draft.replace(file)
    if ending.version:
        published = hashlib.sha256(editions[campaign.reader.load(ending.version)]).hexdigest()
        (named,) = campaign.history.manifest(ending.version).inputs
        assert published in {each.sha256 for each in named.files}, "another file's checksum"
    else:
        assert str(file) in ending.message or file.name in ending.message, ending


def _early(campaign: Campaign) -> int:
    """A moment while the input is pinned and fetched."""
    return campaign.random.randrange(campaign.lines["build"] // 8)


def _overwrite(file: Path, data: bytes) -> None:
    before = file.stat()
    with file.open("r+b") as opened:
        opened.write(data)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def limit_rate(campaign: Campaign) -> None:
    seconds = campaign.random.choice((1, 1, 1, 301))
    campaign.hub.limit_next(seconds, path=campaign.random.choice(("/api/", "/tree/", "/resolve/")))
    ending = _run_on_hub(campaign, "Hub rate limit", DONE if seconds == 1 else {"failed"})
    assert ending.version or "HF_TOKEN" in ending.message, ending


def shorten_listing(campaign: Campaign) -> None:
    """The first page lacks the training file, and a later page fails once."""
    hub, usual = campaign.hub, campaign.hub.page_size
    hub.page_size = campaign.random.randint(1, 3)
    hub.fail_next(campaign.random.choice((500, 503, HANG_UP)), path="cursor=")
    try:
        _run_on_hub(campaign, "short listing", DONE)
    finally:
        hub.page_size = usual


def cut_download(campaign: Campaign) -> None:
    cuts = [CUT_OFF] * campaign.random.randint(1, 8)
    campaign.hub.fail_next(*cuts, method="GET", path="/train-")
    _run_on_hub(campaign, "cut download", DONE if len(cuts) < 5 else _ENDED)


def _run_on_hub(campaign: Campaign, harm: str, allowed: set[str]) -> Ending:
    scripted = len(campaign.hub.script)
    try:
        (ending,) = campaign.run(harm, [campaign.job()], allowed)
        assert len(campaign.hub.script) < scripted, f"{harm}: no request met the fault"
    finally:
        campaign.hub.script.clear()
    if ending.version:
        assert campaign.reader.load(ending.version) == campaign.upstream.edition
    return ending


def race_for_one_version(campaign: Campaign) -> None:
    moves = len(campaign.moves)
    endings = _run_spoiled(campaign, "race", [campaign.job() for _ in range(_WRITERS)], DONE)
    assert [ending.status for ending in endings].count("published") == 1
    assert all(ending.promoted for ending in endings)
    assert len(campaign.moves) == moves + 1


def race_for_latest(campaign: Campaign) -> None:
    history, branches = campaign.history, map(campaign.upstream.branch, map(str, range(_WRITERS)))
    jobs = [campaign.job({"revision": branch}, tag="raced") for branch in branches]
    versions = {ending.version for ending in _run_spoiled(campaign, "race", jobs, {"published"})}
    assert len(versions) == _WRITERS
    tagged = islice(history.ref_entries("raced"), 2 * _WRITERS)
    assert versions <= {entry.version for entry in tagged}
    newest = max(map(history.manifest, versions), key=lambda manifest: manifest.resolved_at)
    assert campaign.moves[-1].version == newest.version


def _run_spoiled(
    campaign: Campaign, harm: str, jobs: Sequence[Job], allowed: set[str], most: int = 4
) -> list[Ending]:
    random = campaign.random
    faults = random.choices(_S3_FAULTS, k=random.randint(1, most))
    method, paths = random.choice((("PUT", _S3_WRITES),) * 2 + (("GET", _S3_READS),))
    path = random.choice(paths)
    return campaign.run_spoiled(harm, jobs, allowed, *faults, method=method, path=path)
