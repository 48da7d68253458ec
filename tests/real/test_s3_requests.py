"""Single requests to a real S3 server that refuses, throttles, freezes or crawls."""

import time
import traceback
from datetime import timedelta
from types import SimpleNamespace

import pytest

from rlprep.pipelines.errors import NoAnswerError, ServiceError
from rlprep.pipelines.read.repos.files import Files
from rlprep.pipelines.store.objects import open_objects

pytestmark = pytest.mark.usefixtures("quick_retries")

CONNECTION = "rlprep.pipelines.store.connection"
THROTTLED = (400, "KMS.ThrottlingException", "Rate exceeded")
KEYS = ["a/1/x.csv", "a/2/y.csv"]


@pytest.fixture
def objects(bucket, proxy):
    objects = open_objects(bucket)
    for key in KEYS:
        objects.put_if_absent(key, b"q,a\nOne?,1\n")
    return objects


@pytest.fixture
def ask(objects, bucket, tmp_path):
    """Each kind of request, by name."""
    return {
        "upload": lambda: objects.put_if_absent("a/shard", bytes(4 << 20)),
        "read": lambda: objects.read(KEYS[0]),
        "head": lambda: objects.modified(KEYS[0]),
        "list": lambda: objects.list("a"),
        "walk": lambda: objects.walk("a"),
        "input folder": lambda: Files(f"{bucket}/a", tmp_path).sizes,
        "input glob": lambda: Files(f"{bucket}/a/*/*.csv", tmp_path).sizes,
    }


@pytest.mark.parametrize("kind", ["upload", "read", "head", "list", "input glob"])
def test_a_refusal_keeps_the_words_of_the_server_and_throttling_passes(ask, proxy, kind):
    proxy.fail_next(THROTTLED, THROTTLED, 429)
    assert ask[kind]()
    assert not proxy.waiting
    proxy.fail_next(*[(403, "AccessDenied", "No right to kms:Decrypt.")] * 2)
    with pytest.raises(ServiceError, match=r"\(AccessDenied\): No right to kms:Decrypt\. Check"):
        ask[kind]()


def test_a_wrong_clock_is_not_blamed_on_the_credentials(ask, monkeypatch):
    from botocore import auth

    earlier = auth.get_current_datetime() - timedelta(hours=1)
    monkeypatch.setattr(auth, "get_current_datetime", lambda: earlier)
    for kind in "upload", "head":
        with pytest.raises(ServiceError, match=r"TimeTooSkewed\): The difference .* clock\.$"):
            ask[kind]()


@pytest.mark.parametrize("kind", ["list", "walk", "input glob"])
def test_no_failed_request_shortens_a_listing(ask, proxy, kind):
    proxy.requests.clear()
    whole = ask[kind]()
    assert len(whole) == 2
    for passed in range(len(proxy.requests)):
        proxy.fail_next(*[None] * passed, THROTTLED)
        assert ask[kind]() == whole
        assert not proxy.waiting


@pytest.mark.parametrize(
    ("kind", "fault", "path"),
    [
        ("upload", "hang", ""),
        ("read", "stall", ""),
        ("list", "hang", ""),
        ("input folder", "stall", "x.csv"),
        ("input glob", "hang", "prefix=a%2F2"),
    ],
)
def test_a_request_that_freezes_is_sent_only_twice(monkeypatch, request, proxy, kind, fault, path):
    monkeypatch.setattr(f"{CONNECTION}.STALL_SECONDS", 1)
    ask = request.getfixturevalue("ask")  # A connection reads the limit as it opens.
    proxy.fail_next(*[fault] * 5, path=path)
    with pytest.raises(NoAnswerError, match="did not answer"):
        ask[kind]()
    assert len(proxy.waiting) >= 3


def test_requests_that_wait_behind_a_frozen_one_fail_at_once(ask, proxy, monkeypatch):
    monkeypatch.setattr(f"{CONNECTION}.STALL_SECONDS", 0.3)
    proxy.fail_next("hang", "hang")
    with pytest.raises(NoAnswerError):
        ask["upload"]()
    proxy.waiting.clear()
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(f"{CONNECTION}.time", clock)
    with pytest.raises(NoAnswerError):
        ask["read"]()
    clock.monotonic = lambda: time.monotonic() + 1
    assert ask["read"]()


def test_a_transfer_that_moves_may_outlast_the_limit(bucket, proxy, monkeypatch):
    monkeypatch.setattr(f"{CONNECTION}.STALL_SECONDS", limit := 1.5)
    objects, data = open_objects(bucket), bytes(4 << 20)
    proxy.fail_next(*["crawl"] * 4, path="shard")
    for move in lambda: objects.put_if_absent("a/shard", data), lambda: objects.read("a/shard"):
        start = time.monotonic()
        assert move() in (True, data)
        assert time.monotonic() - start > limit


def test_a_download_into_a_full_tmpdir_says_so(ask, tmp_path, monkeypatch):
    (tmp_path / "full").symlink_to("/dev/full")
    full = SimpleNamespace(uuid4=lambda: SimpleNamespace(hex="full"))
    monkeypatch.setattr("rlprep.pipelines.read.repos.files.uuid", full)
    with pytest.raises(ServiceError, match=r"is full .* Set TMPDIR"):
        ask["input folder"]()


@pytest.mark.parametrize("form", ["http://me:hunter2@{}", "http://{}#hunter2"])
def test_a_secret_in_the_endpoint_reaches_no_traceback(bucket, proxy, use, form):
    use({"AWS_ENDPOINT_URL": form.format(proxy.url.removeprefix("http://"))})
    proxy.fail_next(*["lose the response"] * 20)
    with pytest.raises(ServiceError) as caught:
        open_objects(bucket)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
