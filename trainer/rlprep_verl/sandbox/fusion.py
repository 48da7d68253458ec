"""Runs a job on a SandboxFusion server."""

import json
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from rlprep_verl.sandbox.job import Job, Outcome, SandboxError, outcome_of

_QUEUE_SECONDS = 60
_BYTES_PER_ESCAPE = 6


def run(url: str, job: Job) -> Outcome:
    """No message repeats the URL, which may hold a secret."""
    body = {"code": job.script(False), "stdin": job.stdin, "language": "python"}
    limits = {"run_timeout": job.wall_seconds, "memory_limit_MB": job.memory_mb}
    most = _BYTES_PER_ESCAPE * job.output_bytes
    try:
        data = json.dumps(body | limits).encode()
        request = Request(url, data, {"Content-Type": "application/json"})
        with urlopen(request, timeout=job.wall_seconds + _QUEUE_SECONDS) as connection:
            text = connection.read(most)
        if len(text) == most:
            return Outcome(None)
        reply = json.loads(text)
        if reply["status"] not in ("Success", "Failed"):
            raise SandboxError(f"its status is {reply['status']!r:.40}")
        result = reply["run_result"]
        if result["status"] == "TimeLimitExceeded":
            return Outcome(None, timed_out=True)
        if result["status"] != "Finished":
            raise SandboxError(f"the run's status is {result['status']!r:.40}")
        output = result["stdout"] or ""
        outcome = outcome_of(int(result["return_code"]), output, result.get("stderr") or "")
        return outcome if len(output) <= job.output_bytes else Outcome(None)
    except HTTPError as error:
        error.close()
        raise SandboxError(f"it answered with HTTP {error.code}") from None
    except (OSError, HTTPException) as error:
        cause = type(getattr(error, "reason", error)).__name__
        raise SandboxError(f"it did not answer ({cause})") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise SandboxError("its reply is not in SandboxFusion's form") from None
