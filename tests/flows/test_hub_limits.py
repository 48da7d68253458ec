"""What the real Hub does to a build: paged listings, rate limits and Xet."""

import os
import threading
from email.utils import formatdate

import pytest

from rlprep.pipelines import waits
from rlprep.pipelines.errors import ServiceError, TransientError
from rlprep.pipelines.read.repos.hub import HubRepo
from rlprep.pipelines.runner import ThreadRunner, with_retries
from rlprep.pipelines.tokens.pin import pin_tokenizer
from tests.pipelines.tokens.tiny import tiny_tokenizer
from tests.support.hub import HANG_UP
from tests.support.stores import GSM8K
from tests.support.upstream import gsm8k_repo, gsm8k_rows, write_parquet

TRAIN = "main/train-00000-of-00001.parquet"

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
def repo(hub):
    return gsm8k_repo(hub.root / GSM8K, train=gsm8k_rows(6), test=gsm8k_rows(2, start=1000))


@pytest.fixture
def waited(monkeypatch):
    """The seconds of each wait, none of which takes any time."""
    seconds = []

    class Instant:
        def wait(self, duration):
            seconds.append(duration)

    wait = waits.Waits.wait

    def without_delay(self, *arguments):
        self.stop = Instant()
        wait(self, *arguments)

    monkeypatch.setattr(waits.Waits, "wait", without_delay)
    return seconds


@pytest.fixture
def xet(hub, repo, monkeypatch):
    """The real Xet client, which leaves all retries to us."""
    from huggingface_hub.utils._xet import abort_xet_session

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", False)
    monkeypatch.setenv("HF_XET_TELEMETRY_ENABLED", "0")
    monkeypatch.setenv("HF_XET_CLIENT_RETRY_MAX_ATTEMPTS", "0")
    monkeypatch.setattr("rlprep.pipelines.read.repos.hub_faults.XET_TIMEOUT_SECONDS", 3600)
    hub.uses_xet = True
    yield
    abort_xet_session()


def download():
    return with_retries(lambda: HubRepo(GSM8K, None).open(TRAIN)).read_bytes()


@pytest.mark.slow
def test_files_beyond_the_first_page_are_published(cli, hub, repo):
    for number in range(3):
        write_parquet(repo / f"main/train-more{number}.parquet", gsm8k_rows(1, start=50 + number))
    hub.page_size = 2
    assert cli("build", GSM8K, "--json").json["splits"]["train"]["published"] == 9
    assert {r.path.split("/")[-1] for r in hub.requests if "/tree/" in r.path} == {hub.sha(GSM8K)}


def test_the_listing_has_the_sizes_and_checksums_that_siblings_have(hub, repo):
    from huggingface_hub import HfApi

    siblings = HfApi().dataset_info(GSM8K, files_metadata=True).siblings
    hub.page_size = 1
    listed = HubRepo(GSM8K, None)
    assert {path: (size, listed.sha256(path)) for path, size in listed.sizes.items()} == {
        file.rfilename: (file.size, file.lfs and file.lfs.sha256) for file in siblings
    }


@pytest.mark.parametrize("status", [200, 404, 503, HANG_UP])
def test_a_failed_later_page_gives_no_list(hub, repo, status):
    hub.page_size = 2
    hub.fail_next(status, path="cursor=2")
    with pytest.raises(ServiceError, match="The Hub"):
        HubRepo(GSM8K, None)


def test_a_frozen_page_times_out(hub, repo, monkeypatch):
    monkeypatch.setattr("rlprep.pipelines.read.repos.hub.PAGE_TIMEOUT_SECONDS", 0.05)
    hub.page_seconds = 30
    with pytest.raises(TransientError, match="did not answer"):
        HubRepo(GSM8K, None)


@pytest.mark.slow
def test_a_tokenizer_is_listed_in_pages_and_waits_for_one(hub, waited, caplog):
    tiny_tokenizer(hub.root / "acme/tiny")
    whole = pin_tokenizer("acme/tiny")
    hub.page_size = 1
    hub.limit_next(40, path="cursor=1")
    assert pin_tokenizer("acme/tiny") == whole
    assert "for the tokenizer acme/tiny. Waiting 40 s" in caplog.text


@pytest.mark.slow
def test_every_request_of_a_build_waits_and_says_why(cli, hub, repo, waited):
    hub.page_size = 2
    hub.limit_next(11, path="/api/datasets/")
    hub.limit_next(12, path="cursor=2")
    hub.limit_next(13, path=TRAIN, method="HEAD")
    hub.limit_next(287, path=TRAIN, method="GET")
    result = cli("build", GSM8K, "--json")
    assert (result.json["status"], waited) == ("published", [11, 12, 13, 287])
    assert "rate limit (429) for openai/gsm8k. Waiting 287 s, as asked. Set HF_TOKEN" in str(result)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "300"}, [300]),
        ({"RateLimit": '"pages";r=9;t=200, "api";r=0;t=7'}, [7]),
        ({"RateLimit": '"api";r=0;t=7', "Retry-After": "9"}, [9]),
        ({"Retry-After": formatdate(0, usegmt=True)}, []),
        ({"RateLimit": "t=soon", "Retry-After": "inf"}, []),
    ],
)
def test_the_wait_is_read_from_either_header(hub, repo, waited, headers, seconds):
    hub.fail_next(429, headers=headers)
    assert with_retries(lambda: HubRepo(GSM8K, None)).commit
    assert waited == seconds


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_a_demand_beyond_the_window_fails_at_once(hub, repo, waited, method):
    hub.limit_next(301, path=TRAIN, method=method)
    with pytest.raises(ServiceError, match=r"asks for 301 s\. That is longer .* Set HF_TOKEN"):
        download()
    assert waited == []


def test_a_retry_gets_no_new_window(hub, repo, waited):
    hub.limit_next(200)
    hub.fail_next(503)
    hub.limit_next(200)
    with pytest.raises(ServiceError, match="asks for 200 s after 200 s of waiting"):
        download()
    assert waited == [200]


def test_a_limit_that_names_no_time_gets_the_usual_retries(hub, repo):
    hub.fail_next(*[429] * 9, path=TRAIN, method="GET")
    with pytest.raises(TransientError, match=r"its rate limit\. Set HF_TOKEN"):
        download()
    assert [request.status for request in hub.requests].count(429) == 5


def test_a_users_own_requests_and_settings_are_left_alone(hub, repo):
    from huggingface_hub import get_session

    before = dict(os.environ)
    download()
    hub.limit_next(5)
    assert get_session().get(f"{hub.url}/api/datasets/{GSM8K}").status_code == 429
    assert dict(os.environ) == before


def test_a_stage_that_fails_ends_the_waits_of_the_one_that_feeds_it(hub, repo):
    waiting, ended = threading.Event(), threading.Event()
    runner = ThreadRunner(notify=lambda _: waiting.set())

    def fetch(is_limited):
        if is_limited:
            try:
                download()
            finally:
                ended.set()

    def interrupt(stage, done, total):
        if done:
            assert waiting.wait(60)
            raise KeyboardInterrupt

    def fetched():
        for each in runner.stream("fetch", fetch, [False, True]):
            yield from [each] * 100

    hub.limit_next(290)
    with pytest.raises(KeyboardInterrupt):
        ThreadRunner(interrupt).map("scan", str, fetched())
    assert ended.wait(60)


@pytest.mark.parametrize("status", [403, 503, HANG_UP])
@pytest.mark.slow
def test_a_fault_of_xet_is_retried(hub, repo, xet, status):
    hub.fail_next(status, path="/reconstructions/")
    assert download() == (repo / TRAIN).read_bytes()
    assert TRAIN not in hub.downloads


@pytest.mark.parametrize(
    ("status", "path", "cause"),
    [
        (403, "/reconstructions/", "403 Forbidden.*Check HF_TOKEN"),
        (503, "/xet/chunks/", "503 Service Unavailable"),
        (HANG_UP, "/xet/chunks/", "error sending request"),
    ],
)
@pytest.mark.slow
def test_a_lasting_fault_of_xet_is_explained(hub, xet, status, path, cause):
    hub.fail_next(*[status] * 50, path=path)
    with pytest.raises(TransientError, match=f"{cause}.*other hosts.*HF_HUB_DISABLE_XET=1") as told:
        download()
    assert "hunter7" not in str(told.value)


@pytest.mark.slow
def test_the_request_for_xets_token_waits_too(hub, repo, xet, waited):
    hub.limit_next(60, path="xet-read-token")
    assert (download(), waited) == ((repo / TRAIN).read_bytes(), [60])
