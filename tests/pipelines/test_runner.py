import pytest

from rlprep.pipelines.errors import TransientError
from rlprep.pipelines.runner import RETRY_DELAYS, ThreadRunner, with_retries


@pytest.mark.usefixtures("quick_retries")
def test_retries_inside_retried_work_do_not_multiply():
    attempts = []

    def request():
        attempts.append(1)
        raise TransientError("The store is down.")

    with pytest.raises(TransientError):
        ThreadRunner().map("write", lambda _: with_retries(request), [0])
    assert len(attempts) == len(RETRY_DELAYS) + 1
