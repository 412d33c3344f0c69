"""What the hooks made of one real session, set against its transcript where there is one."""

import re
from collections import Counter
from collections.abc import Iterator

from gitmem import redact
from gitmem.api import Caller, Memory, Store
from gitmem.api.sessions import Captured
from gitmem.doctor.findings import Finding, run
from gitmem.events import Kind
from gitmem.memory import record
from gitmem.text import count

_UNRECORDED = (Kind.BEFORE_TOOL, Kind.ANSWER, Kind.REMARK, Kind.TODO, Kind.TITLE)
_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$")
# A second opinion, looser than redaction may be: a long word that keeps switching between cases and digits.
_LONG_WORD = re.compile(r"(?<![\w/+=-])[A-Za-z0-9_-]{24,200}(?![\w/+=-])")
_SWITCH = re.compile(r"[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]")


def findings(caller: Caller, ref: str) -> Iterator[Finding]:
    with Store(env=caller.env, cwd=caller.cwd or "/") as opened:
        store = opened.acting(agent=False, agent_marker="")  # An agent may ask too: no finding quotes what was kept.
        session = store.sessions.captured(ref)
        stored = list(store.memories(session=session.id, everywhere=True))
        seen = Counter(Kind(episode.kind) for episode in session.episodes)
        seen[Kind.PROMPT] += len(session.prompts)
        yield from _events(store, session, seen)
        if left := session.unrecorded:
            yield Finding("fail", f"{count(left, 'event')} not recorded.", "Run `gitmem doctor --fix`.", check="spool")
        yield from run("record", _record(store, stored, has_ended_turn=seen[Kind.STOP] > 0))
        yield from run("recall", _recall(store, session))
        yield from run("secrets", _secrets(store, session, stored))


def _events(store: Store, session: Captured, seen: Counter[Kind]) -> Iterator[Finding]:
    names = store.health.events_of(session.host)
    cure = f"Run `gitmem doctor` to check the wiring of {session.host}; `gitmem import` adds missed sessions."
    open_turns = 1 if session.id in store.caller.env.values() else 0  # One, if its own agent is asking.
    due = {
        Kind.SESSION_START: Kind.PROMPT in names,  # A host without one may skip its start too.
        Kind.PROMPT: seen[Kind.STOP] > 0,
        Kind.STOP: seen[Kind.PROMPT] > open_turns,
    }
    for kind in (kind for kind in names if kind not in _UNRECORDED):
        happened, name = session.in_transcript[kind], names[kind]
        compared = f" (the transcript has {happened:,})" if happened > seen[kind] else ""
        if seen[kind] and compared and kind is Kind.PROMPT:
            yield Finding("warn", f"{seen[kind]:,} captured{compared}.", cure, check=name)
        elif seen[kind]:
            yield Finding("ok", f"{seen[kind]:,} captured{compared}.", check=name)
        elif due.get(kind) or (happened and kind is not Kind.STOP):
            evidence = f"the transcript has {happened:,}" if happened else "the session must have had one"
            yield Finding("fail", f"None was captured, though {evidence}.", cure, check=name)
        else:
            yield Finding("skip", "None was seen, and none was due.", check=name)


def _record(store: Store, stored: list[Memory], *, has_ended_turn: bool) -> Iterator[Finding]:
    records = [memory for memory in stored if memory.type == "session"]
    for memory in records:
        holds = f"{store.recall.short_id(memory)} holds {count(len(record.turns(memory.content)), 'turn')}"
        if store.history.is_kept(memory):
            yield Finding("ok", f"{holds}, and is committed.")
        else:
            yield Finding("warn", f"{holds}; its commit waits.", "Run `gitmem index`.")
    if not records and has_ended_turn:
        cure = f"Unless you forgot it, look in {store.home.log_file} for a gate's refusal."
        yield Finding("fail", "A turn ended, but the session has no record.", cure)
    elif not records:
        yield Finding("skip", "No turn has ended yet.")


def _recall(store: Store, session: Captured) -> Iterator[Finding]:
    told = {each.id for each in store.recall.injections(session=session.id, limit=-1) if each.id}
    why = f"; `gitmem log --injected --session {session.id}` says why" if told else ""
    yield Finding("ok", f"The agent was told {count(len(told), 'memory', 'memories')}{why}.")


def _secrets(store: Store, session: Captured, stored: list[Memory]) -> Iterator[Finding]:
    local = "Replace that key; it is only on this machine, in local/state.db."
    texts = [("an episode", episode.text, local) for episode in session.episodes]
    texts += [("a prompt", prompt.text, local) for prompt in session.prompts]
    for memory in stored:
        name = store.recall.short_id(memory)  # A whole id repeats the words of its title, and so perhaps a secret.
        cure = f"Replace that key, and run `gitmem purge {name}`."
        texts.append((f"memory {name}", f"{memory.title}\n{memory.content}", cure))
    env = store.caller.env
    known = {name: value for name, value in env.items() if _SECRET_VARIABLE.search(name) and len(value) >= 8}
    found = dict.fromkeys(filter(None, (_leak(*text, known) for text in texts)))
    yield from found or [Finding("ok", f"None in the {count(len(texts), 'text')} that were kept.")]


def _leak(place: str, text: str, cure: str, known: dict[str, str]) -> Finding | None:
    """Names the kind and the place, never the secret."""
    if secret := redact.find(text):
        return Finding("fail", f"A secret ({secret.kind}) is in {place}.", cure)
    if name := next((name for name, value in known.items() if value in text), None):
        return Finding("fail", f"The value of ${name} is in {place}.", cure)
    for word in _LONG_WORD.findall(text):
        if word not in (word.lower(), word.upper()) and len(_SWITCH.findall(word)) > len(word) / 4:
            return Finding("warn", f"A word in {place} looks like a key; it starts with {word[:4]}.", cure)
    return None
