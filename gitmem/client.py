"""The caller's end of the connection to the worker. Every hook imports it, so it imports almost nothing."""

import marshal
import sys
import time

from gitmem import __version__

# These are built into the interpreter. `os` and `socket` would add a third to a hook's time.
TYPE_CHECKING = False
if TYPE_CHECKING or sys.platform == "win32":
    import os as system
    import socket as sockets
else:
    import _socket as sockets
    import posix as system
if TYPE_CHECKING:
    from typing import Any

Result = tuple[int, bytes, bytes]  # exit code, stdout, stderr

# Files in `local/`. Without Unix sockets, SOCKET is a plain file that holds a port and two keys.
SOCKET, STARTING = "worker.sock", "worker.starting"
HAS_UNIX_SOCKETS = hasattr(sockets, "AF_UNIX")
# What a worker says. Each comes with one value.
TAKEN = "taken"  # whether an answer is coming that is worth a longer wait
WANTS_STDIN = "wants stdin"
REMARK = "remark"  # bytes for stderr that should not wait for the end
DONE = "done"  # the result, or None if the caller is to run the command itself
MAX_STDIN_BYTES = 64 * 1024 * 1024
_CURSOR_GOES_ON = b'{"permission": "allow", "continue": true}'


def _text(value: bytes | str) -> str:
    return value.decode(sys.getfilesystemencoding(), "surrogateescape") if isinstance(value, bytes) else value


_ENV = {_text(name): _text(value) for name, value in system.environ.items()}
# Stretches the time limits, for a machine under heavy load.
PATIENCE = max(int(_ENV["GITMEM_PATIENCE"]), 1) if _ENV.get("GITMEM_PATIENCE", "").isdecimal() else 1
# Seconds from the start of a call.
STUCK_AFTER = 0.07 * PATIENCE  # for a running worker to take a hook, which otherwise spools its own event
CAPTURE_LIMIT = 0.12 * PATIENCE  # for the answer to a tool call or a stop
RECALL_LIMIT = 0.85 * PATIENCE  # for the answer to a session's start or a prompt
_COMMAND_LIMIT = 1.5  # for a running worker to take a command
_STARTING_LIMIT = 3 * PATIENCE  # for a new one to do so


class Call:
    """One request. Every `limit` is in seconds from when it was made."""

    def __init__(self, args: list[str], stdin: bytes | None = None, env: dict[str, str] | None = None) -> None:
        """With no `stdin`, this process's is read if the command turns out to want it."""
        self.args = args
        self.stdin = stdin
        self.env = env or _ENV
        self.started = time.monotonic()
        self.time = time.time()
        self.id = f"{time.time_ns():020}{system.urandom(6).hex()}"
        self.is_worth_waiting_for = False
        self.connection: sockets.socket | None = None
        self._local = f"{home_path(self.env)}/local"
        self._has_replied = False
        self._expected_key = b""
        self._unsent = memoryview(b"")
        self._received = bytearray()

    def run(self, *, start: bool = True, if_lost: Result | None = None, limit: float | None = None) -> Result | None:
        """A command's result from the worker. None means that the caller is to run it in its own process.

        `if_lost` is the result if the worker dies midway, for a command that must not run twice.
        """
        try:
            if not self.hand_over(_COMMAND_LIMIT, _STARTING_LIMIT, start=start):
                return None
            # Only now does the worker begin, so one that wakes after we gave up on it does nothing.
            self._send(True)
            return self._result(limit)
        except (OSError, EOFError):
            return if_lost
        finally:
            self.close()

    def hand_over(self, limit: float, limit_while_starting: float, *, start: bool = True) -> bool:
        """Try the worker, and start one if there is none. Returns whether one took the call."""
        for _ in range(2):  # The first may be giving way to our version.
            if not self.reach(limit_while_starting, start=start):
                return False
            if self.is_taken(limit) or (self.worker_is_starting() and self.is_taken(limit_while_starting)):
                return True
            if self.connection:
                return False
        return False

    def reach(self, limit: float, *, start: bool = True) -> bool:
        """Connect, to a new worker if need be. False where none is wanted, or none can run."""
        if self.env.get("GITMEM_WORKER") in ("0", "false", "no", "off"):
            return False
        has_started = False
        while not self.connection:
            is_starting = self.worker_is_starting()
            try:
                self._connect()
            except (FileNotFoundError, ConnectionRefusedError, TimeoutError):
                if not start or time.monotonic() > self.started + limit:
                    return False
                # Sixteen hooks at once should start one interpreter, not sixteen. The worker's lock settles any tie.
                if not is_starting:
                    if has_started or not self._start_worker():
                        return False
                    has_started = True
                time.sleep(0.005)
            except OSError:  # A sandbox, in which a new worker would be no easier to reach.
                return False
        return True

    def is_taken(self, limit: float) -> bool:
        """Send the request. If time runs out, `connection` stays open and a later call goes on from there."""
        try:
            if self._expected_key:  # Until it is given, nothing is sent or unmarshalled.
                if self._receive(limit) != self._expected_key:
                    raise ConnectionError("Another program has the port of a worker that died.")
                self._expected_key = b""
            while self._unsent:
                sent = self._socket_until(limit).send(self._unsent)
                self._unsent = self._unsent[sent:]
            _, self.is_worth_waiting_for = marshal.loads(self._receive(limit))
        except TimeoutError:
            return False
        except (OSError, EOFError):
            self.close()
        return self.connection is not None

    def answer(self, limit: float) -> Result | None:
        """A hook's result. None if the worker died or was too slow."""
        try:
            return self._result(limit)
        except (OSError, EOFError):
            return None

    def reply_to_host(self, result: Result = (0, b"", b"")) -> None:
        """Print a hook's result, unless one has been printed."""
        if not self._has_replied:
            self._has_replied = True
            # Cursor, which also runs Claude Code's hooks, may take silence for a refusal.
            is_cursor = self.args[1:2] == ["cursor"] or b'"cursor_version"' in (self.stdin or b"")
            show((0, result[1] or (_CURSOR_GOES_ON if is_cursor else b""), result[2]))

    def worker_is_starting(self) -> bool:
        try:
            return abs(time.time() - system.stat(f"{self._local}/{STARTING}").st_mtime) < _STARTING_LIMIT
        except OSError:
            return False

    def close(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None

    def _connect(self) -> None:
        self.connection, self._expected_key = connect(self._local)
        facts = (self.args, working_folder(), self.env, terminal(), self.id, self.time, self.started, self.stdin)
        self._unsent, self._received = memoryview(pack((build(), facts))), bytearray()

    def _start_worker(self) -> bool:
        import_site()
        # Imported late: they take longer than a whole call to a worker that is running.
        from gitmem import program, settings
        from gitmem.errors import GitmemError
        from gitmem.home import Home

        home = Home.of(self.env)
        self._local = str(home.local)
        try:
            if not settings.load(home, self.env).worker:
                return False
            home.create()
            (home.local / STARTING).touch()
            program.detach("gitmem.entry", "worker", "serve", env=self.env | {"GITMEM_HOME": str(home.path)})
        except (GitmemError, OSError):  # Doing the work here reports it.
            return False
        return True

    def _result(self, limit: float | None) -> Result | None:
        while True:
            kind, value = marshal.loads(self._receive(limit))
            if kind == WANTS_STDIN:
                self.stdin = sys.stdin.buffer.read(MAX_STDIN_BYTES) if sys.stdin else b""
                self._send(self.stdin)
            elif kind == REMARK:
                show((0, b"", value))
            else:
                result: Result | None = value
                return result

    def _send(self, value: object) -> None:
        self._socket_until(None).sendall(pack(value))

    def _receive(self, limit: float | None) -> bytearray:
        """The next message. What has come of it stays if time runs out."""
        while len(self._received) < (end := 8 + int.from_bytes(self._received[:8])):
            if not (piece := self._socket_until(limit).recv(1 << 16)):
                raise EOFError
            self._received += piece
        message, self._received = self._received[8:end], self._received[end:]
        return message

    def _socket_until(self, limit: float | None) -> "sockets.socket":
        if not self.connection:
            raise EOFError
        self.connection.settimeout(None if limit is None else max(self.started + limit - time.monotonic(), 0.005))
        return self.connection


def connect(local: str) -> "tuple[sockets.socket, bytes]":
    """A connection to the worker of this `local/` folder, and the key by which it has yet to prove itself, if any."""
    connection = sockets.socket(sockets.AF_UNIX if HAS_UNIX_SOCKETS else sockets.AF_INET, sockets.SOCK_STREAM)
    connection.settimeout(0.05 * PATIENCE)  # Windows takes two seconds to say that a port is closed.
    try:
        if HAS_UNIX_SOCKETS:
            _connect_in_folder(connection, local)
            return connection, b""
        with open(f"{local}/{SOCKET}", "rb") as file:
            words = file.read().split()
        if len(words) != 3 or not words[0].isdigit():
            raise ConnectionRefusedError
        port, callers_key, workers_key = words
        connection.setsockopt(sockets.IPPROTO_TCP, sockets.TCP_NODELAY, 1)
        connection.connect(("127.0.0.1", int(port)))
        connection.sendall(callers_key)
        return connection, workers_key
    except OSError:
        connection.close()
        raise


def _connect_in_folder(connection: "sockets.socket", local: str) -> None:
    if len(f"{local}/{SOCKET}".encode(errors="replace")) < 100:
        return connection.connect(f"{local}/{SOCKET}")
    # A socket's address is short, but a name within the working folder always fits.
    before = system.open(".", system.O_RDONLY)
    try:
        system.chdir(local)
        connection.connect(SOCKET)
    finally:
        system.fchdir(before)
        system.close(before)


def pack(value: "Any") -> bytes:
    return with_length(marshal.dumps(value))


def with_length(data: bytes) -> bytes:
    return len(data).to_bytes(8) + data


def home_path(env: dict[str, str]) -> str:
    path = env.get("GITMEM_HOME") or "~/.gitmem"
    user_home = env.get("HOME") or env.get("USERPROFILE") or "~"
    return user_home + path[1:] if path[:2] in ("~", "~/") else path


def build() -> str:
    """Tells one installed copy from another, also when the version is the same."""
    facts = system.stat(__file__)
    return f"{__version__} {facts.st_ino} {facts.st_mtime_ns}"


def terminal() -> tuple[bool, bool, int]:
    """Whether stdout and stderr are terminals, and stdout's width."""
    try:
        width = system.get_terminal_size(1).columns
    except OSError:
        width = 0
    return system.isatty(1), system.isatty(2), width


def working_folder() -> str:
    try:
        return system.getcwd()
    except FileNotFoundError:
        return ""


def show(result: Result) -> int:
    try:
        for stream, data in ((sys.stdout, result[1]), (sys.stderr, result[2])):
            if data:
                stream.buffer.write(data)
                stream.flush()
    except BrokenPipeError:
        pass
    return result[0]


def import_site() -> None:
    """The launcher starts Python without `site`, which the libraries may need."""
    if "site" not in sys.modules:
        import site

        site.main()
