import pytest

from rlprep.flows import webhook
from tests.support.ports import closed_url
from tests.support.service import WEBHOOK_SECRET, serve_webhook

NOTICE = webhook.Notice("failed", "acme/quiz", "row 3: <!channel> & co")


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(webhook, "RETRY_DELAYS", (0, 0))
    with serve_webhook() as receiver:
        monkeypatch.setenv(webhook.VARIABLE, receiver.url)
        yield receiver


def test_a_notice_has_its_fields_and_a_text_that_pings_nobody(receiver):
    assert webhook.send(NOTICE) is None
    (post,) = receiver.posts
    assert post["text"] == "rlprep: acme/quiz (failed)\nrow 3: &lt;!channel&gt; &amp; co"
    assert (post["event"], post["name"], post["message"]) == ("failed", "acme/quiz", NOTICE.message)


def test_a_passing_fault_is_retried(receiver):
    receiver.statuses += [503, 429]
    assert (webhook.send(NOTICE), len(receiver.posts)) == (None, 3)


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
