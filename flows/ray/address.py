"""The cluster that the user names, checked without importing Ray."""

import os
import re
import socket
from importlib.util import find_spec

from rlprep.pipelines.errors import ServiceError, UsageError, first_line

VARIABLE = "RLPREP_RAY"

_ANSWER_SECONDS = 5


def configured_address() -> str | None:
    return os.environ.get(VARIABLE) or None


def check_usable(address: str) -> None:
    """Accept only HOST:PORT. For some other addresses, Ray would start a cluster of its own."""
    _host_and_port(address)
    if not (find_spec("ray") and find_spec("prefect_ray")):
        raise UsageError(
            "--ray needs the extra: pip install 'rlprep[ray]', here and on every node."
        )


def check_reachable(address: str) -> None:
    """Fail within seconds if nothing listens. Ray itself would keep trying for many minutes."""
    try:
        socket.create_connection(_host_and_port(address), _ANSWER_SECONDS).close()
    except OSError as error:
        raise unreachable(address, error) from error


def unreachable(address: str, error: Exception) -> ServiceError:
    if "Version mismatch" in str(error):
        # Its later lines hold the versions of Ray and Python on each side.
        versions = " ".join(str(error).split()).rstrip(".")
        return ServiceError(
            f"Can't join the Ray cluster at {address}. {versions}. Install the cluster's versions "
            "of both here."
        )
    return ServiceError(
        f"The Ray cluster at {address} can't be reached: {first_line(error)}. Give --ray the "
        "address that `ray start --head` printed, and run rlprep on one of the cluster's nodes."
    )


def _host_and_port(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})", address)
    if not match or int(match[2]) > 65535:
        raise UsageError(
            f"--ray and {VARIABLE} take the HOST:PORT of a running cluster's head, as "
            "`ray start --head` prints it. Run rlprep on one of that cluster's nodes."
        )
    return match[1].strip("[]"), int(match[2])
