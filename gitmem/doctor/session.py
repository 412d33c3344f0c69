"""What the hooks made of one real session, set against its transcript where there is one."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gitmem import hosts, redact
from gitmem.capture import spool
from gitmem.capture.intake import has_prompt_event
from gitmem.doctor.findings import Finding, run
from gitmem.errors import GitmemError, NotFound
from gitmem.events import Action, Event, Kind
from gitmem.home import expand
from gitmem.hosts.transcripts import Reader
from gitmem.memory import record
from gitmem.recall import injections
from gitmem.store.memories import Memories
from gitmem.text import count

_UNRECORDED = (Kind.BEFORE_TOOL, Kind.ANSWER)
_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$")
# A second opinion, looser than redaction may be: a long word that keeps switching between cases and digits.
_LONG_WORD = re.compile(r"(?<![\w/+=-])[A-Za-z0-9_-]{24,200}(?![\w/+=-])")
_SWITCH = re.compile(r"[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]")


class Session:
    def __init__(self, store: Memories, ref: str) -> None:
        self._store = store
        self.id, host = _identify(store, ref)
        self._host = hosts.get(host)
        self._progress = store.database.get(f"session:{self.id}", {})
        self._episodes = store.database.run("SELECT kind, text, tool FROM episodes WHERE session = ?", self.id)
        self._prompts = store.database.run("SELECT text FROM prompts WHERE session = ?", self.id)
        self._memories = list(filter(None, map(store.load, store.cards(session=self.id, everywhere=True))))

    def findings(self) -> Iterator[Finding]:
        seen = Counter(Kind(row["kind"]) for row in self._episodes) + Counter({Kind.PROMPT: len(self._prompts)})
        happened = self._in_transcript()
        names: dict[Kind, list[str]] = {}
        for name, hook in self._host.hooks.items():
            names.setdefault(hook.kind, []).append(name)
        for kind in (kind for kind in names if kind not in _UNRECORDED):
            yield self._event(kind, seen, happened[kind])._replace(check=names[kind][0])
        for name, check in (("spool", self._spooled), ("record", self._record), ("recall", self._recall)):
            yield from run(name, check())
        yield from run("secrets", self._secrets())

    def _event(self, kind: Kind, seen: Counter[Kind], happened: int) -> Finding:
        cure = f"Run `gitmem doctor` to check the wiring of {self._host.name}; `gitmem import` adds missed sessions."
        still_on = self.id in self._store.caller.env.values()  # Its agent is asking, so one turn has not ended.
        due = {
            Kind.SESSION_START: has_prompt_event(self._host.name),  # A host without one may skip its start too.
            Kind.PROMPT: seen[Kind.STOP],
            Kind.STOP: seen[Kind.PROMPT] > still_on,
        }
        if seen[kind]:
            compared = f" (the transcript has {happened:,})" if happened > seen[kind] else ""
            short = kind is Kind.PROMPT and compared
            return Finding("warn" if short else "ok", f"{seen[kind]:,} captured{compared}.", cure if short else "")
        if due.get(kind) or (happened and kind is not Kind.STOP):
            evidence = f"the transcript has {happened:,}" if happened else "the session must have had one"
            return Finding("fail", f"None was captured, though {evidence}.", cure)
        return Finding("skip", "None was seen, and none was due.")

    def _in_transcript(self) -> Counter[Kind]:
        paths = [*map(Path, self._progress.get("offsets", ())), *_transcripts(self._store, self._host.name, self.id)]
        events = Reader(self._host.name, paths[0]) if paths else ()
        return Counter(e.kind for e in events if not e.agent and not (e.tool and e.tool.action is Action.SKIP))

    def _spooled(self) -> Iterator[Finding]:
        lane = spool.lane_of(Event(Kind.STOP, self._host.name, session=self.id))
        if left := list(self._store.home.spool.glob(f"{lane}-*")):
            yield Finding("fail", f"{count(len(left), 'event')} not recorded.", "Run `gitmem doctor --fix`.")

    def _record(self) -> Iterator[Finding]:
        records = [memory for memory in self._memories if memory.type == "session"]
        for memory in records:
            turns = count(len(record.turns(memory.content)), "turn")
            if self._store.personal.git.blob_id(memory.key) == memory.revision:
                yield Finding("ok", f"{memory.id} holds {turns}, and is committed.")
            else:
                yield Finding("warn", f"{memory.id} holds {turns}; its commit waits.", "Run `gitmem index`.")
        if not records and any(row["kind"] == Kind.STOP for row in self._episodes):
            cure = f"Unless you forgot it, look in {self._store.home.log_file} for a gate's refusal."
            yield Finding("fail", "A turn ended, but the session has no record.", cure)
        elif not records:
            yield Finding("skip", "No turn has ended yet.")

    def _recall(self) -> Iterator[Finding]:
        told = {each.id for each in injections.history(self._store, session=self.id, limit=-1)}
        why = f"; `gitmem log --injected --session {self.id}` says why" if told else ""
        yield Finding("ok", f"The agent was told {count(len(told), 'memory', 'memories')}{why}.")

    def _secrets(self) -> Iterator[Finding]:
        local = "Replace that key; it is only on this machine, in local/state.db."
        texts = [("an episode", row["text"], local) for row in self._episodes]
        texts += [("a prompt", row["text"], local) for row in self._prompts]
        for memory in self._memories:
            cure = f"Replace that key, and run `gitmem purge {memory.id}`."
            texts.append((memory.id, f"{memory.title}\n{memory.content}", cure))
        env = self._store.caller.env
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


def _identify(store: Memories, ref: str) -> tuple[str, str]:
    """The whole id and the host, from an id, its start, or `last`."""
    last = store.database.get("last-capture", {})
    ref = last.get("session", ref) if ref == "last" else ref
    ids = [ref + rest for rest in store.database.under(f"session:{ref}")]
    if len(ids) > 1 and ref not in ids:
        raise GitmemError(f"{ref!r} is the start of {len(ids)} sessions' ids; give more of it.")
    id = min(ids, default=ref)
    if not ids and store.cards(session=id, everywhere=True):
        raise NotFound(f"No hook on this machine recorded session {id}; check one that ran here lately.")
    named = [host for (host,) in store.database.run("SELECT host FROM episodes WHERE session = ? LIMIT 1", id)]
    # A prompt leaves no episode, and its row does not name the host.
    named = named or [name for name in hosts.NAMES if _transcripts(store, name, id)]
    if named := named or [last.get("host")] * len(ids):
        return id, named[0]
    raise NotFound(f"No hook has reported a session {ref!r}; check the id, and the wiring with `gitmem doctor`.")


def _transcripts(store: Memories, host: str, id: str) -> list[Path]:
    paths = hosts.get(host).transcripts(Path(expand("~", store.caller.env)), store.caller.env)
    return [path for path in paths if path.stem.endswith(id) or path.parent.name == id]
