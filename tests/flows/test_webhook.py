import socket

import pytest

from rlprep.flows import webhook
from rlprep.pipelines import runner
from tests.support.ports import LOOPBACK, closed_url
from tests.support.service import WEBHOOK_SECRET, serve_webhook

NOTICE = webhook.Notice("failed", "acme/quiz", "row 3: <!channel> & co")


@pytest.fixture
def receiver(monkeypatch, quick_retries):
    with serve_webhook() as receiver:
        monkeypatch.setenv(webhook.VARIABLE, receiver.url)
        yield receiver


def test_a_notice_has_its_fields_and_a_text_that_pings_nobody(receiver):
    assert webhook.send(NOTICE) is None
    (post,) = receiver.posts
    assert post["text"] == "rlprep: acme/quiz (failed)\nrow 3: &lt;!channel&gt; &amp; co"
    assert (post["event"], post["name"], post["message"]) == ("failed", "acme/quiz", NOTICE.message)


def test_a_transient_error_is_retried(receiver):
    receiver.statuses += [503, 429]
    assert (webhook.send(NOTICE), len(receiver.posts)) == (None, 3)


def test_retries_end_where_the_shared_policy_ends_them(receiver):
    receiver.statuses += [503] * 20
    assert webhook.send(NOTICE) == "The webhook was not told: it answered 503."
    assert len(receiver.posts) == 1 + len(runner.RETRY_DELAYS)


def test_a_webhook_that_never_answers_is_tried_only_twice(monkeypatch, quick_retries):
    monkeypatch.setattr(webhook, "_TIMEOUT_SECONDS", 0.1)
    with socket.create_server((LOOPBACK, 0)) as silent:
        monkeypatch.setenv(webhook.VARIABLE, f"http://{LOOPBACK}:{silent.getsockname()[1]}/hook")
        assert "TimeoutError" in webhook.send(NOTICE)
        silent.setblocking(False)
        for _ in range(2):
            silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


@pytest.mark.parametrize("status", [302, 404])
def test_a_refusal_or_a_redirect_is_reported_at_once(receiver, status):
    receiver.statuses.append(status)
    assert webhook.send(NOTICE) == f"The webhook was not told: it answered {status}."
    assert len(receiver.posts) == 1


@pytest.mark.parametrize(
    "shape", ["{url}/{secret}", "{url}/{secret}é", "{url}{secret}", "{secret}"]
)
def test_a_fault_never_quotes_the_url(receiver, monkeypatch, shape):
    with closed_url() as nowhere:
        monkeypatch.setenv(webhook.VARIABLE, shape.format(url=nowhere, secret=WEBHOOK_SECRET))
        assert WEBHOOK_SECRET not in webhook.send(NOTICE)
