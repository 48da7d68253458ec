"""Who is writing to the store from this process."""

import getpass
import socket

from rlprep.pipelines.errors import visible
from rlprep.schemas.manifest import Actor, FlowRun


def this_actor(flow_run: FlowRun | None = None) -> Actor:
    try:
        user = visible(getpass.getuser())
    except (KeyError, OSError):  # A container may run under an id that has no name.
        user = None
    return Actor(user=user, host=visible(socket.gethostname()), flow_run=flow_run)
