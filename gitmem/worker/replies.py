"""What a hook prints. Light enough for a hook that has found no worker."""

import traceback
from contextlib import suppress

from gitmem import files, hosts, settings
from gitmem.capture import intake, spool
from gitmem.client import Result
from gitmem.errors import GitmemError
from gitmem.events import Event, Kind, Reply
from gitmem.home import Home


def closes_with_memories(event: Event) -> bool:
    """Such a stop is recorded before it is answered, so that the user hears at once of a line that was not saved."""
    return event.kind is Kind.STOP and event.shows_notice and "Remembered (" in event.text


def is_worth_waiting_for(arrival: intake.Arrival) -> bool:
    return arrival.is_worth_waiting_for or closes_with_memories(arrival.event)


def put_in_spool(home: Home, event: Event, id: str) -> str:
    """Returns a warning for the user if it fails, since the log and `state.db` may be out of reach too."""
    try:
        spool.put(home, event, id)
    except OSError as error:
        home.log(f"hook {event.host} {event.name} could not be spooled: {error}")
        # A sandbox stays for the whole session, so once is enough. A disk can fill up at any time.
        if event.kind is Kind.SESSION_START or (event.kind is Kind.STOP and not files.is_forbidden(error)):
            cause = files.explain(OSError(error.errno, error.strerror, str(home.path)))
            return f"This session is not being recorded: {cause} Later, `gitmem import` can bring it in."
    return ""


def result(home: Home, env: dict[str, str], event: Event | None, reply: Reply) -> Result:
    remark = ""
    if settings.load(home, env).hook_debug:
        memories = reply.context.count("\n- [")
        what = (
            f"{event.host} {event.kind}: {memories} memories, {len(reply.context)} characters" if event else "ignored"
        )
        remark = f"gitmem: {what}, {len(spool.waiting(home))} spooled\n"
    return 0, hosts.render(event, reply).encode(errors="replace") if event else b"", remark.encode()


def verdict(home: Home, env: dict[str, str], arrival: intake.Arrival | None) -> Result:
    """For a call that needs no store: it is ignored, or the guard has answered it."""
    return result(home, env, arrival.event, arrival.verdict or Reply()) if arrival else result(home, env, None, Reply())


def failure(home: Home, env: dict[str, str], args: list[str], payload: bytes, error: Exception) -> Result:
    """Log it, and at a session's start tell the user, since nothing else may be working."""
    expected = isinstance(error, GitmemError | OSError | ValueError | RecursionError)
    home.log(f"{' '.join(args)[:100]}: {error if expected else traceback.format_exc()}")
    remark = f"gitmem: {error}\n".encode(errors="replace") if env.get("GITMEM_HOOK_DEBUG") else b""
    with suppress(Exception):
        event = intake.parse(env, args[1:], payload)
        if event and event.kind is Kind.SESSION_START and not env.get("GITMEM_HOOKS_DISABLED"):
            cause = files.explain(error) if isinstance(error, OSError) else str(error)
            notice = f"gitmem is not working: {cause.rstrip('.')}. Run `gitmem doctor`."
            return 0, hosts.render(event, Reply(notice=notice)).encode(errors="replace"), remark
    return 0, b"", remark
