"""Listening on loopback until the user stops it."""

import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from gitmem.api import Store
from gitmem.errors import GitmemError
from gitmem.web.app import application
from gitmem.web.viewer import Viewer

ADDRESS = "127.0.0.1"


def serve(store: Store, port: int, announce: Callable[[str], None], *, browser: bool) -> None:
    """`announce` gets the address, token included, once requests will be answered."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        closing(Viewer(store)) as viewer,
        _listen(port) as listener,
        tempfile.TemporaryDirectory(prefix="web-", dir=store.home.local) as private,
    ):
        port = listener.getsockname()[1]
        app = application(viewer, port)
        # An access log would hold the token.
        config = uvicorn.Config(
            app, access_log=False, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=3
        )
        announce(url := f"http://{ADDRESS}:{port}/?token={viewer.token}")
        if browser:
            _open_browser(url, Path(private))
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise GitmemError(f"Cannot listen on port {port} ({cause}); choose another, or leave out --port.") from None
    # asyncio does this only for sockets of its own. Without it, every response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open_browser(url: str, private: Path) -> None:
    """By way of a file, because every account can read a browser's command line."""
    page = private / "open.html"
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={url}"><a href="{url}">Open gitmem</a>')
    threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
