"""The `gitmem` command. It hands hooks and everyday commands to the worker.

Imports are inside the functions here, since any of them takes longer than a whole call to a warm worker.
"""

import sys

from gitmem import client
from gitmem.client import Call

TYPE_CHECKING = False
if TYPE_CHECKING or sys.platform == "win32":
    import os as system
else:
    import posix as system
if TYPE_CHECKING:
    from gitmem.worker.chores import Chores
    from gitmem.worker.link import Link, Request

# The commands that the worker runs. If it dies during one of the first kind, the caller just runs that again.
_REPEATABLE = "remember pin unpin set search list show path context status index log diff".split()
_NOT_REPEATABLE = "forget restore undo noise review consolidate".split()
_LOST = 1, b"", b"gitmem: The worker stopped before it answered; see `gitmem log` for whether this was done.\n"


def main() -> None:
    args = sys.argv[1:]
    call = Call(args)
    if args[:1] == ["hook"] and args[1:] != ["--help"]:
        try:
            _hook(call)
        finally:
            system._exit(0)  # Any other code could block the user's prompt.
    if args and args[0] in _REPEATABLE + _NOT_REPEATABLE and "--help" not in args:
        try:
            if result := call.run(start=args[0] != "status", if_lost=_LOST if args[0] in _NOT_REPEATABLE else None):
                system._exit(client.show(result))
        except KeyboardInterrupt:
            system._exit(130)
    _prepare_for_libraries()
    if args[:2] == ["worker", "serve"]:
        from gitmem.worker import process

        process.serve(_run_in_worker)
    elif args[:2] == ["worker", "once"]:
        from gitmem.worker import chores

        chores.once("".join(args[2:]))
    else:
        from gitmem.cli.main import run_here

        sys.exit(run_here(call))


def _hook(call: Call) -> None:
    try:
        call.stdin = _read_payload()
        if not (call.reach(0, start=False) and call.is_taken(client.STUCK_AFTER)):
            _prepare_for_libraries()
            from gitmem.worker import hook

            hook.without_warm_worker(call)
        elif result := call.answer(client.RECALL_LIMIT if call.is_worth_waiting_for else client.CAPTURE_LIMIT):
            call.reply_to_host(result)
    finally:
        call.reply_to_host()


def _run_in_worker(request: "Request", link: "Link", chores: "Chores") -> client.Result | None:
    """The worker lies beneath the command line, so it is handed this way to it."""
    from gitmem.cli.main import run_in_worker

    return run_in_worker(request, link, chores)


def _prepare_for_libraries() -> None:
    client.import_site()
    import os

    # numpy would start a thread for each core, which spins for a while and is never needed.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _read_payload() -> bytes:
    data = bytearray()
    while not _has_ended(data) and (piece := system.read(0, 1 << 16)):
        data += piece
        if len(data) > client.MAX_STDIN_BYTES:
            return b""
    return bytes(data)


def _has_ended(data: bytearray) -> bool:
    """Some hosts leave stdin open, so a pause after a whole JSON object counts as the end."""
    if sys.platform == "win32":  # It cannot wait for a pipe with a time limit.
        return _is_whole(data)
    from select import select

    is_paused = not select([0], [], [], 0.002)[0]
    return is_paused and (_is_whole(data) or not select([0], [], [], client.RECALL_LIMIT)[0])


def _is_whole(data: bytearray) -> bool:
    if not data[-20:].rstrip().endswith(b"}"):
        return False
    import json

    try:
        json.loads(data.decode("utf-8-sig", errors="replace"))
    except ValueError:
        return False
    return True


if __name__ == "__main__":
    main()
