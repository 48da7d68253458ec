from rlprep.api import browsing
from rlprep.flows.browse.serving import serve
from rlprep.flows.cli.options import PortOption, StoreOption
from rlprep.flows.server.embedded_environment import LOOPBACK
from rlprep.flows.server.served import listen_or_default, password_for, url_of

PORT = 4281
_REMEDY = "Choose another --port or --host."


def browse(
    *,
    store: StoreOption = None,
    host: str = LOOPBACK,
    port: PortOption = None,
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
    browsing.datasets(store)  # This fails now, and not on a page, if the store can't be read.
    with listen_or_default(host, port, PORT, _REMEDY) as listener:
        try:
            serve(listener, store, auth, lambda: print(url_of(listener), flush=True))  # noqa: T201
        except KeyboardInterrupt:
            return  # Ctrl-C is the way to stop.
