"""Whether the user has approved our hooks in Codex, which otherwise skips them silently. We only ever read this."""

import hashlib
import json
import re
from pathlib import Path

from gitmem.hosts.payload import pick
from gitmem.hosts.wiring import Entry
from gitmem.install import changes, documents, toml


def fingerprints(entries: list[Entry]) -> dict[str, str]:
    """For each installed hook, the key that Codex files its approval under, and the hash that it approves."""
    found = {}
    for entry in entries:
        event = re.sub(r"(?<!^)(?=[A-Z])", "_", entry.event).lower()
        for keys, value in documents.installed_hooks(changes.read_text(entry.path), entry):
            _, _, group, *within_group = keys  # It has more keys only if it shares its group with the user's hooks.
            index, hook = (within_group[1], value) if within_group else (0, value["hooks"][0])
            identity = {"event_name": event, "hooks": [{"async": False, **hook}]}
            text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            found[f"{entry.path}:{event}:{group}:{index}"] = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
    return found


def approved(entries: list[Entry], config: Path) -> bool:
    states = pick(toml.load(changes.read_text(config)), "hooks.state")
    trusted = {
        (_real(key), state.get("trusted_hash"))
        for key, state in (states.items() if isinstance(states, dict) else ())
        if isinstance(state, dict) and state.get("enabled", True)
    }
    ours = fingerprints(entries)
    return bool(ours) and all((_real(key), value) in trusted for key, value in ours.items())


def _real(key: str) -> str:
    file, *position = key.rsplit(":", 3)
    return ":".join([str(Path(file).resolve()), *position])
