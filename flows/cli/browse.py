from typing import Annotated

from cyclopts import Parameter, validators

from rlprep.api import browsing
from rlprep.flows.browse.serving import serve
from rlprep.flows.cli.options import StoreOption
from rlprep.flows.server.embedded_environment import LOOPBACK
from rlprep.flows.server.served import listen, password_for, url_of
from rlprep.pipelines.errors import ServiceError

PORT = 4281
_REMEDY = "Choose another --port or --host."


def browse(
    *,
    store: StoreOption = None,
    host: str = LOOPBACK,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
) -> None:
    """
    Parameters
    ----------
    host
        The address to listen on. One beyond loopback needs
        PREFECT_SERVER_API_AUTH_STRING=user:password.
    port
        By default 4281, or any free port if that is taken. 0 takes any free port.
    """
    auth = password_for(host, risk="read the store")
    browsing.datasets(store)  # A store that can't be read is better told of here than on a page.
    try:
        listener = listen(host, PORT if port is None else port, _REMEDY)
    except ServiceError:
        if port is not None:
            raise
        listener = listen(host, 0, _REMEDY)
    with listener:
        try:
            serve(listener, store, auth, lambda: print(url_of(listener), flush=True))  # noqa: T201
        except KeyboardInterrupt:
            return  # Ctrl-C is the way to stop.
