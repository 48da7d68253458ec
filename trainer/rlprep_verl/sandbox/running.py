"""Runs a program's tests, each in a new sandbox."""

import json
import math
import os
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from rlprep_verl.grade import BrokenTestError, ScorerError
from rlprep_verl.sandbox import bubblewrap
from rlprep_verl.sandbox.cases import Case
from rlprep_verl.sandbox.job import Job, Outcome, SandboxError
from rlprep_verl.settings import number_setting
from rlprep_verl.workers.pool import Timeout

_PAUSES = (0.5, 2.0)
_SPARE_OUTPUT_BYTES = 1 << 20
# Waiting here doesn't count against a program's wall clock, as waiting for a core would.
_SLOTS = threading.BoundedSemaphore(2 * (os.cpu_count() or 1))


def passes(code: str, prefix: str, cases: Sequence[Case], settings: Mapping[str, Any]) -> bool:
    """Whether every test passes. Raises `Timeout` for a program that runs out of time."""
    seconds = math.ceil(number_setting(settings, "test_timeout", 10, most=3600))
    memory = math.ceil(number_setting(settings, "memory_limit_mb", 1024, above=63, most=1 << 20))
    url = str(settings.get("sandbox_fusion_url") or "")
    if url and not url.startswith(("http://", "https://")):
        raise ScorerError("sandbox_fusion_url must start with http:// or https://.")
    # Indented code is the body of the function that the prefix ends in.
    is_body = code.lstrip("\r\n").startswith((" ", "\t"))
    sources = [f"{prefix}\n{code}"] if is_body else [prefix, code]
    with nullcontext() if url else _SLOTS:
        started = time.monotonic()
        for done, case in enumerate(cases):
            output_bytes = _SPARE_OUTPUT_BYTES + 4 * sum(map(len, case.accepted))
            job = Job(case.kind, sources, case.function, case.given, seconds, memory, output_bytes)
            # A program may not use up the generous wall clock on test after test.
            if not url and time.monotonic() - started > 3 * job.wall_seconds + 2 * seconds * done:
                raise Timeout
            if case.kind == "assertions":
                if not _assertions_hold(job, prefix, url):
                    return False
            elif (output := _output(job, url)) is None or not case.is_met_by(output):
                return False
    return True


def _assertions_hold(job: Job, prefix: str, url: str) -> bool:
    token = secrets.token_hex(16)
    output = _output(job._replace(stdin=json.dumps([prefix, job.stdin, token])), url) or ""
    if output.startswith(token) and (cause := output.removeprefix(token)):
        raise BrokenTestError(
            f"An assert_case ended before it used the response's code: {cause[:200]}. "
            "It must call that code, and import only what the sandbox offers."
        )
    return output == token


def _output(job: Job, url: str) -> str | None:
    output, timed_out = _run(job, url)
    if timed_out:
        raise Timeout
    return output


def _run(job: Job, url: str) -> Outcome:
    for pause in (*_PAUSES, 0):
        try:
            if not url:
                return bubblewrap.run(job)
            from rlprep_verl.sandbox import fusion  # `urllib.request` is slow to import.

            return fusion.run(url, job)
        except (SandboxError, OSError) as error:
            cause = str(error)
        time.sleep(pause)
    if url:
        raise ScorerError(
            f"SandboxFusion failed: {cause}. Check the server, and that sandbox_fusion_url ends "
            "in /run_code."
        )
    raise ScorerError(
        f"Code never runs without a sandbox, and bubblewrap failed: {cause}. Install bubblewrap "
        "on PATH or name it in RLPREP_BWRAP, and allow user namespaces; or set sandbox_fusion_url."
    )
