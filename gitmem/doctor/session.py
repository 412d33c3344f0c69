"""What the hooks made of one real session, set against its transcript where there is one."""

import re
from collections import Counter
from collections.abc import Iterator

from gitmem import redact
from gitmem.api import Memory, Store
from gitmem.doctor.findings import Finding, run
from gitmem.events import Kind
from gitmem.memory import record
from gitmem.text import count

_UNRECORDED = (Kind.BEFORE_TOOL, Kind.ANSWER, Kind.REMARK, Kind.TODO, Kind.TITLE)
_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$")
# A second opinion, looser than redaction may be: a long word that keeps switching between cases and digits.
_LONG_WORD = re.compile(r"(?<![\w/+=-])[A-Za-z0-9_-]{24,200}(?![\w/+=-])")
_SWITCH = re.compile(r"[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]")


class Session:
    def __init__(self, store: Store, ref: str) -> None:
        self._store = store
        self._captured = store.sessions.captured(ref)
        self.id = self._captured.id
        self._events = store.health.events_of(self._captured.host)
        self._stored = list(store.memories(session=self.id, everywhere=True))

    def findings(self) -> Iterator[Finding]:
        seen = Counter(Kind(episode.kind) for episode in self._captured.episodes)
        seen[Kind.PROMPT] += len(self._captured.prompts)
        for kind, name in self._events.items():
            if kind not in _UNRECORDED:
                yield self._event(kind, seen)._replace(check=name)
        if left := self._captured.unrecorded:
            yield Finding("fail", f"{count(left, 'event')} not recorded.", "Run `gitmem doctor --fix`.", check="spool")
        yield from run("record", self._record(has_ended_turn=seen[Kind.STOP] > 0))
        yield from run("recall", self._recall())
        yield from run("secrets", self._secrets())

    def _event(self, kind: Kind, seen: Counter[Kind]) -> Finding:
        host, happened = self._captured.host, self._captured.in_transcript[kind]
        cure = f"Run `gitmem doctor` to check the wiring of {host}; `gitmem import` adds missed sessions."
        open_turns = 1 if self.id in self._store.caller.env.values() else 0  # One, if its own agent is asking.
        due = {
            Kind.SESSION_START: Kind.PROMPT in self._events,  # A host without one may skip its start too.
            Kind.PROMPT: seen[Kind.STOP] > 0,
            Kind.STOP: seen[Kind.PROMPT] > open_turns,
        }
        if seen[kind]:
            compared = f" (the transcript has {happened:,})" if happened > seen[kind] else ""
            short = kind is Kind.PROMPT and compared
            return Finding("warn" if short else "ok", f"{seen[kind]:,} captured{compared}.", cure if short else "")
        if due.get(kind) or (happened and kind is not Kind.STOP):
            evidence = f"the transcript has {happened:,}" if happened else "the session must have had one"
            return Finding("fail", f"None was captured, though {evidence}.", cure)
        return Finding("skip", "None was seen, and none was due.")

    def _record(self, *, has_ended_turn: bool) -> Iterator[Finding]:
        records = [memory for memory in self._stored if memory.type == "session"]
        for memory in records:
            holds = f"{self._name(memory)} holds {count(len(record.turns(memory.content)), 'turn')}"
            if self._store.history.is_kept(memory):
                yield Finding("ok", f"{holds}, and is committed.")
            else:
                yield Finding("warn", f"{holds}; its commit waits.", "Run `gitmem index`.")
        if not records and has_ended_turn:
            cure = f"Unless you forgot it, look in {self._store.home.log_file} for a gate's refusal."
            yield Finding("fail", "A turn ended, but the session has no record.", cure)
        elif not records:
            yield Finding("skip", "No turn has ended yet.")

    def _recall(self) -> Iterator[Finding]:
        told = {each.id for each in self._store.recall.injections(session=self.id, limit=-1) if each.id}
        why = f"; `gitmem log --injected --session {self.id}` says why" if told else ""
        yield Finding("ok", f"The agent was told {count(len(told), 'memory', 'memories')}{why}.")

    def _secrets(self) -> Iterator[Finding]:
        local = "Replace that key; it is only on this machine, in local/state.db."
        texts = [("an episode", episode.text, local) for episode in self._captured.episodes]
        texts += [("a prompt", prompt.text, local) for prompt in self._captured.prompts]
        for memory in self._stored:
            cure = f"Replace that key, and run `gitmem purge {self._name(memory)}`."
            texts.append((f"memory {self._name(memory)}", f"{memory.title}\n{memory.content}", cure))
        env = self._store.caller.env
        known = {name: value for name, value in env.items() if _SECRET_VARIABLE.search(name) and len(value) >= 8}
        found = dict.fromkeys(filter(None, (_leak(*text, known) for text in texts)))
        yield from found or [Finding("ok", f"None in the {count(len(texts), 'text')} that were kept.")]

    def _name(self, memory: Memory) -> str:
        """A whole id repeats the words of its title, and so perhaps a secret."""
        return self._store.recall.short_id(memory)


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
