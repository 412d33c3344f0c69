"""The worker's end of the connection to a caller. `gitmem.client` is the other end."""

import io
import marshal
import secrets
import socket
from contextlib import chdir
from typing import Any, NamedTuple

from gitmem import client
from gitmem.files import write_atomically
from gitmem.home import Home

_BUILD = client.build()  # An upgrade replaces the files under a running worker.


class Request(NamedTuple):
    args: list[str]
    cwd: str
    env: dict[str, str]
    terminal: tuple[bool, bool, int]
    id: str
    time: float
    started: float  # on the monotonic clock, which processes share
    stdin: bytes | None  # None: ask the caller for it


class Listener:
    """A Unix socket that only the user can open. On Windows it is a loopback port, which anyone can.

    There each side first gives a key from a file in the home, so that neither talks to another user's program.
    """

    def __init__(self, home: Home) -> None:
        self.address = home.local / client.SOCKET
        self._callers_key = self._workers_key = b""
        if client.HAS_UNIX_SOCKETS:
            self.address.unlink(missing_ok=True)
            with chdir(home.local):  # The whole path may be too long for an address.
                self._socket = socket.create_server(client.SOCKET, family=socket.AF_UNIX, backlog=256)
        else:
            self._socket = socket.create_server(("127.0.0.1", 0), backlog=256)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._callers_key, self._workers_key = secrets.token_hex().encode(), secrets.token_hex().encode()
            port = self._socket.getsockname()[1]
            write_atomically(self.address, b"%d %b %b" % (port, self._callers_key, self._workers_key))

    def accept(self) -> "Link":
        return Link(self._socket.accept()[0], self._callers_key, self._workers_key)

    def close(self) -> None:
        self._socket.close()


class Link:
    def __init__(self, connection: socket.socket, callers_key: bytes, workers_key: bytes) -> None:
        self._connection = connection
        self._stream = connection.makefile("rb")
        self._callers_key = callers_key
        self._workers_key = workers_key

    def request(self) -> Request | None:
        """None if it comes from another build, whose requests may have another shape."""
        self._connection.settimeout(10)
        if self._callers_key:
            if not secrets.compare_digest(self._stream.read(len(self._callers_key)), self._callers_key):
                raise PermissionError("The caller does not know the key.")
            self._connection.sendall(client.with_length(self._workers_key))
        callers_build, facts = self.receive()
        return Request(*facts) if callers_build == _BUILD else None

    def send(self, kind: str, value: object = None) -> None:
        self._connection.sendall(client.pack((kind, value)))

    def receive(self) -> Any:
        """Raises EOFError if the caller has gone."""
        return marshal.loads(self._stream.read(int.from_bytes(self._stream.read(8))))

    def ask_for_stdin(self) -> bytes:
        self.send(client.WANTS_STDIN)
        self._connection.settimeout(None)  # A person may be typing it.
        return bytes(self.receive())

    def close(self) -> None:
        self._stream.close()
        self._connection.close()


class CallersStdin(io.RawIOBase):
    """Fetched when a command first reads it. Until then it is left to whatever the caller's shell runs next."""

    def __init__(self, link: Link, given: bytes | None) -> None:
        self._link = link
        self._data = None if given is None else io.BytesIO(given)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._data = self._data or io.BytesIO(self._link.ask_for_stdin())
        return self._data.readinto(buffer)


class CallersStderr(io.StringIO):
    """Reaches the caller when it is flushed, so that a long command can show progress."""

    def __init__(self, link: Link, is_terminal: bool) -> None:
        super().__init__()
        self._link = link
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal

    def flush(self) -> None:
        if self._is_terminal and (text := self.getvalue()):
            self.seek(0)
            self.truncate()
            self._link.send(client.REMARK, text.encode(errors="replace"))
