"""The `gitmem` command. It hands hooks and everyday commands to the worker, and imports almost nothing to do so."""

import marshal
import sys
import time

from gitmem import __version__

# Modules built into the interpreter: `os` and `socket` would add a third to a hook's time.
TYPE_CHECKING = False
if TYPE_CHECKING or sys.platform == "win32":
    import os as system
    import socket as sockets
else:
    import _socket as sockets
    import posix as system

# Files in `local/`. WANTED is left by a worker that had work, and STARTING stands for one that is about to.
SOCKET, WANTED, STARTING = "worker.sock", "worker.wanted", "worker.starting"
FORWARDED = frozenset(
    (
        "remember",
        "search",
        "list",
        "show",
        "path",
        "context",
        "forget",
        "restore",
        "status",
        "index",
        "log",
        "diff",
        "undo",
        "tool",
    )
)
CATCH_UP = "catch-up"  # not a command: another process has saved a newer index
# The worker's first byte: it has the request; it has it and a recall is coming; it gives way to another version.
TAKEN, WORTH_WAITING, LEAVING = b".", b"?", b"!"
_PATIENCE_NAMES = ("GITMEM_PATIENCE", b"GITMEM_PATIENCE")
# Stretches every time limit of a hook, for a machine under heavy load.
_patience = next((value for name, value in system.environ.items() if name in _PATIENCE_NAMES), "")
PATIENCE = max(int(_patience), 1) if _patience.isdigit() else 1
# Seconds from the start of a hook. What is left of 150 ms after the first is for spooling.
STUCK_AFTER, CAPTURE_LIMIT, RECALL_LIMIT = 0.07 * PATIENCE, 0.12 * PATIENCE, 0.85 * PATIENCE
MAX_PAYLOAD_BYTES = 64 * 1024 * 1024


def main() -> None:
    args = sys.argv[1:]
    if args[:1] == ["hook"] and args[1:] != ["--help"]:
        try:
            _hook(args)
        finally:
            system._exit(0)  # Any other code could block the user's prompt.
    call = None
    if args and args[0] in FORWARDED and "--help" not in args:
        call = Call(args, sys.stdin.buffer.read(MAX_PAYLOAD_BYTES) if "-" in args else b"")
        try:
            if call.send(1.5) and (result := call.outcome()):
                system._exit(show(result))
        except KeyboardInterrupt:
            system._exit(130)
        if args[0] != "status":
            _head_start(call)
    _import_everything()
    from gitmem.cli.main import main as run_here

    run_here(args, call)


class Call:
    """One request to the worker."""

    def __init__(self, args: list[str], stdin: bytes, *, started: float = 0) -> None:
        self.args = args
        self.stdin = stdin
        self.started = started or time.monotonic()
        self.time = time.time()
        self.id = f"{time.time_ns():020}{system.urandom(6).hex()}"
        self.env = {_text(name): _text(value) for name, value in system.environ.items()}
        self.answered = b""
        self.found_nobody = False
        self.connection: sockets.socket | None = None

    def send(self, limit: float) -> bool:
        """Whether a worker took it within `limit` seconds of the start."""
        if self.env.get("GITMEM_WORKER") in ("0", "false", "no", "off") or not hasattr(sockets, "AF_UNIX"):
            return False
        try:
            self.connection = connect(home_path(self.env), max(self.started + limit - time.monotonic(), 0.02))
            facts = (self.args, working_folder(), self.env, terminal(), self.id, self.time, self.started, self.stdin)
            request = marshal.dumps((build(), facts))
            self.connection.sendall(len(request).to_bytes(8) + request)
            self.answered = self.connection.recv(1)
        except TimeoutError:
            if self.connection and self.args[0] != "hook":
                self.connection.close()  # So that the worker, when it wakes, does not run the command as well.
            return False
        except OSError as error:
            self.answered, self.found_nobody = b"", isinstance(error, FileNotFoundError | ConnectionRefusedError)
        if self.answered not in (TAKEN, WORTH_WAITING):
            self.connection = None
        return self.connection is not None

    def result(self, limit: float | None) -> tuple[int, bytes, bytes] | None:
        """Exit code, stdout and stderr. None if the worker died, or had not finished `limit` seconds from the start."""
        pieces = []
        try:
            while self.connection:
                self.connection.settimeout(limit and max(self.started + limit - time.monotonic(), 0.005))
                if not (piece := self.connection.recv(1 << 20)):
                    break
                pieces.append(piece)
            result: tuple[int, bytes, bytes] = marshal.loads(b"".join(pieces)[0 if self.answered else 1 :])
            return result
        except (OSError, EOFError, ValueError):
            return None

    def outcome(self) -> tuple[int, bytes, bytes] | None:
        """A command's result. None means: run it again here, which is harmless for all commands but one."""
        lost = 1, b"", b"gitmem: The worker stopped before it answered; see `gitmem log` for whether it was undone.\n"
        return self.result(None) or (lost if self.args[0] == "undo" else None)


def connect(home: str, timeout: float) -> "sockets.socket":
    connection = sockets.socket(sockets.AF_UNIX, sockets.SOCK_STREAM)
    connection.settimeout(timeout)
    path = f"{home}/local/{SOCKET}"
    if len(path.encode(errors="replace")) < 100:
        connection.connect(path)
        return connection
    # A socket's address is short. Going by way of the folder always fits, and /proc spares other threads a `chdir`.
    by_number = system.access("/proc/self/fd", system.F_OK)
    folder = system.open(f"{home}/local" if by_number else ".", system.O_RDONLY)
    try:
        if not by_number:
            system.chdir(f"{home}/local")
        connection.connect(f"/proc/self/fd/{folder}/{SOCKET}" if by_number else SOCKET)
    finally:
        if not by_number:
            system.fchdir(folder)
        system.close(folder)
    return connection


def home_path(env: dict[str, str]) -> str:
    path = env.get("GITMEM_HOME") or "~/.gitmem"
    return env.get("HOME", "~") + path[1:] if path[:2] in ("~", "~/") else path


def build() -> str:
    """Tells one installed copy from another, also when the version is the same."""
    facts = system.stat(__file__)
    return f"{__version__} {facts.st_ino} {facts.st_mtime_ns}"


def terminal() -> tuple[bool, bool, int]:
    """Whether stdout and stderr are terminals, and stdout's width."""
    return system.isatty(1), system.isatty(2), system.get_terminal_size(1).columns if system.isatty(1) else 0


def show(result: tuple[int, bytes, bytes]) -> int:
    try:
        for stream, data in ((sys.stdout, result[1]), (sys.stderr, result[2])):
            if data:
                stream.buffer.write(data)
                stream.flush()
    except BrokenPipeError:
        pass
    return result[0]


def _hook(args: list[str]) -> None:
    started = time.monotonic()
    call = Call(args, _read_payload(), started=started)
    if call.send(STUCK_AFTER):
        limit = RECALL_LIMIT if call.answered == WORTH_WAITING else CAPTURE_LIMIT
        if result := call.result(limit):
            show(result)
        return
    if "GITMEM_HOOKS_DISABLED" not in call.env:
        _head_start(call)
    _import_everything()
    from gitmem.worker.hook import without_worker

    without_worker(call)


def _head_start(call: Call) -> None:
    """Where a worker was wanted before, start the next one ahead of our own imports. `worker.control` does the rest."""
    if not call.found_nobody:
        return
    local = f"{home_path(call.env)}/local"
    streams = [(system.POSIX_SPAWN_OPEN, stream, "/dev/null", system.O_RDWR, 0) for stream in (0, 1, 2)]
    command = [sys.executable, "-E", "-P", "-m", "gitmem.worker"]
    try:
        system.utime(f"{local}/{WANTED}")
        system.rename(f"{local}/{WANTED}", f"{local}/{STARTING}")  # Of many callers, one succeeds.
        system.posix_spawn(sys.executable, command, call.env, file_actions=streams, setsid=True)
    except (OSError, NotImplementedError):
        pass


def _read_payload() -> bytes:
    """Some hosts leave stdin open, so a pause after a whole JSON object counts as the end."""
    if sys.platform == "win32":
        return sys.stdin.buffer.read(MAX_PAYLOAD_BYTES)
    from select import select

    data = bytearray()
    while len(data) <= MAX_PAYLOAD_BYTES:
        if not select([0], [], [], 0.002)[0] and (_is_whole(data) or not select([0], [], [], RECALL_LIMIT)[0]):
            break
        if not (piece := system.read(0, 1 << 20)):
            break
        data += piece
    return bytes(data) if len(data) <= MAX_PAYLOAD_BYTES else b""


def _is_whole(data: bytearray) -> bool:
    if not data[-20:].rstrip().endswith(b"}"):
        return False
    import json

    try:
        json.loads(data.decode("utf-8-sig", errors="replace"))
    except ValueError:
        return False
    return True


def _import_everything() -> None:
    """The launcher starts Python without `site`, which the libraries may need."""
    if sys.flags.no_site:
        import site

        site.main()


def working_folder() -> str:
    try:
        return system.getcwd()
    except FileNotFoundError:
        return ""


def _text(value: bytes | str) -> str:
    return value.decode(sys.getfilesystemencoding(), "surrogateescape") if isinstance(value, bytes) else value
