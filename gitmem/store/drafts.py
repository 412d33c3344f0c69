"""Turning what a caller asks for into the bytes of a file: cleaned, redacted and within the caller's rights."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from gitmem.errors import Conflict, GitmemError, Unreadable
from gitmem.memory import markdown
from gitmem.memory.echo import without_echo
from gitmem.memory.header import MAX_NESTING
from gitmem.memory.key import Key
from gitmem.memory.model import GLOBAL, PERSONAL, SECRET, Memory, blob_id, moment
from gitmem.memory.names import folder_name, new_id, slug
from gitmem.redact import find, redact
from gitmem.store.access import Access
from gitmem.store.anchors import anchor, relative
from gitmem.store.store_dir import StoreDir
from gitmem.text import clean

MAX_CONTENT_CHARS = 1_000_000


class Draft(NamedTuple):
    """A memory that is ready for `writing.change`."""

    memory: Memory
    data: bytes
    replaces: Memory | None = None
    gate: Literal["may-rewrite", "yes-or-no", "passed"] = "may-rewrite"


def new(
    access: Access,
    content: str,
    *,
    type: str = "fact",
    store: str = PERSONAL,
    repo: str = "",
    id: str = "",
    seed: str = "",
    tie: bool = True,
    keys: Mapping[str, Any] | None = None,
    **fields: Any,
) -> Draft:
    """`fields` are front matter keys, and so are `keys`, which may have any name and come from anyone.

    `seed` makes the id repeatable; `tie` links the text to the project's code.
    `enforce` is left out, so that no import or agent can carry it in. The user's own call adds it afterwards.
    """
    secret, caller = store == SECRET, access.caller
    content = _content(without_echo(content) if caller.agent else content, redacted=not secret)
    repo, type = repo or access.repo, folder_name(type, "type")
    given = {key.lower(): value for key, value in [*(keys or {}).items(), *fields.items()] if value is not None}
    given.pop("enforce", None)
    fields = {"created": moment(time.time()), "source": caller.source, "session": caller.session}
    if caller.branch and (store, repo) == (PERSONAL, access.repo):
        given.setdefault("branch", caller.branch)
    fields |= given if secret else scrub(given)
    if caller.agent:
        fields |= _as_agent(access, store, repo, type, fields)
        store, repo = PERSONAL, access.repo
    if tie and not secret:
        fields |= _ties(access, content, repo, _typed(fields, content)["files"] if fields.get("files") else ())
    # A secret's first words would otherwise show in its file name and in every listing.
    typed = _typed(fields if fields.get("title") or not secret else fields | {"title": "Secret"}, content)
    store_dir = access.store_dir(store)
    repo, type, id = store_dir.spelled(Key(repo, type, id or new_id("secret" if secret else typed["title"], seed)))
    memory = Memory(id=id, repo=repo, type=type, store=store, content=content, **typed)
    data = markdown.render(memory)
    # Reading the file back would slow an import, so it is done only where it could change anything.
    if memory.extra or (not secret and find(data.decode())):
        return _parsed(store_dir, memory.key, data)
    return Draft(replace(memory, path=store_dir.root / memory.key, revision=blob_id(data)), data)


def with_keys(access: Access, draft: Draft, **fields: Any) -> Draft:
    return _parsed(access.store_dir(draft.memory.store), draft.memory.key, markdown.amend(draft.data, fields))


def revised(
    access: Access, memory: Memory, content: str | None = None, *, type: str = "", repo: str = "", **fields: Any
) -> Draft:
    """The same file with a new body, place or keys. An empty value removes its key."""
    store_dir, secret = access.store_dir(memory.store), memory.store == SECRET
    data = store_dir.read(memory.key)
    if data is None or blob_id(data) != memory.revision:
        raise changed_meanwhile(memory)
    fields = {key.lower(): value if secret else scrub(value) for key, value in fields.items()}
    is_record = memory.type == "session"
    if content is not None:
        # A record is long, and `_parsed` redacts the whole file anyway.
        content = _content(content, redacted=not secret and not is_record)
        if content != memory.content and not is_record:
            fields.setdefault("disputed", None)  # Whoever rewrites it has chosen between the two versions.
        if memory.title == markdown.title_of(memory.content) and not is_record:
            fields.setdefault("title", None)
    if (content is not None or "files" in fields) and not is_record and not secret:
        fields = _ties(access, content or memory.content, memory.repo, fields.pop("files", memory.files) or ()) | fields
        if not fields["files"]:
            fields["anchors"] = None
    if access.caller.agent:
        fields["by"] = "agent"
    key = store_dir.spelled(Key(repo or memory.repo, folder_name(type, "type") if type else memory.type, memory.id))
    try:
        data = markdown.amend(data, fields, content)
    except Unreadable as error:
        raise error.at(memory.path) from None
    return _parsed(store_dir, key.path, data)._replace(replaces=memory)


def exact(access: Access, store: str, key: str, data: bytes, replaces: Memory | None = None) -> Draft:
    """Bytes that must be stored as they are, or not at all: a restored version, or what a person typed."""
    store_dir = access.store_dir(store)
    try:
        return Draft(store_dir.parse(key, data), data, replaces, "yes-or-no")
    except Unreadable as error:
        raise error.at(store_dir.root / key) from None


def typed_in(access: Access, data: bytes, template: bytes, type: str, everywhere: bool) -> Draft:
    """A new memory from a filled-in template, without the hints that the person left standing."""
    hints = [line for line in template.decode().splitlines(True) if line.startswith(("#  ", "<!--"))]
    text = "".join(line for line in scrub(markdown.decode(data)).splitlines(True) if line not in hints)
    repo = GLOBAL if everywhere else access.repo
    parsed = markdown.parse(text.encode(), Key(repo, type, "note").path, modified=time.time())
    title = None if parsed.title == markdown.title_of(parsed.content) else parsed.title
    fields = {"title": title, "created": parsed.created, "source": parsed.source or access.caller.source}
    fields |= _ties(access, parsed.content, repo, parsed.files)
    data = markdown.amend(text.encode(), fields, _content(parsed.content))
    return _parsed(access.personal, access.personal.spelled(Key(repo, type, new_id(parsed.title))).path, data)


def as_gate_left_it(access: Access, draft: Draft, changes: Mapping[str, Any]) -> Draft:
    memory, secret = draft.memory, draft.memory.store == SECRET
    fields = {key: scrub(changes[key]) for key in ("title", "tags", "importance", "source") if key in changes}
    content = _content(str(changes["content"])) if "content" in changes and not secret else None
    memory = replace(memory, type=folder_name(str(changes.get("type", memory.type)), "type"))
    if content is not None:
        fields["anchors"] = _ties(access, content, memory.repo, memory.files).get("anchors")
    title = fields.get("title", memory.title)
    if content is not None and memory.title == markdown.title_of(memory.content):
        fields["title"], title = None, markdown.title_of(content)
    # What a gate took out of the text must not live on in the file's name.
    old_slug, _, suffix = memory.id.rpartition("-")
    if not draft.replaces and old_slug == slug(memory.title):
        memory = replace(memory, id=f"{slug(str(title))}-{suffix}")
    data = markdown.amend(draft.data, fields, content)
    return _parsed(access.store_dir(memory.store), memory.key, data)._replace(replaces=draft.replaces)


def changed_meanwhile(memory: Memory) -> GitmemError:
    return Conflict(f"{memory.id} changed in the meantime, so nothing was written; read it again and retry.")


def check_size(content: str) -> None:
    if len(content) > MAX_CONTENT_CHARS:
        raise GitmemError(f"A memory holds at most {MAX_CONTENT_CHARS:,} characters; split this one.")


def scrub(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise GitmemError(f"A value nests more than {MAX_NESTING} levels; flatten it.")
    match value:
        case str():
            return redact(clean(value))
        case list() | tuple():
            return [scrub(item, depth + 1) for item in value]
        case dict():
            return {scrub(key): scrub(item, depth + 1) for key, item in value.items()}
    return value


def _content(content: str, *, redacted: bool = True) -> str:
    check_size(content)
    content = redact(markdown.tidy(content)) if redacted else markdown.tidy(content)
    if not content:
        raise GitmemError("There is nothing to remember; give some text.")
    return markdown.fence_markers(content)


def _typed(fields: Mapping[str, Any], content: str) -> dict[str, Any]:
    try:
        return markdown.typed(fields, content)
    except markdown.BadValue as error:
        raise GitmemError(f"{error}.") from None


def _parsed(store_dir: StoreDir, key: str, data: bytes) -> Draft:
    # Pieces that are harmless alone can read as a secret once cut or joined, which would hold the file back.
    data = data if store_dir.name == SECRET else redact(data.decode()).encode()
    try:
        return Draft(store_dir.parse(key, data, is_checked=True), data)
    except Unreadable as error:
        raise GitmemError(f"The memory was not saved: {error}.") from None


def _ties(access: Access, content: str, repo: str, files: Sequence[str]) -> dict[str, Any]:
    root = access.project.root
    if not root or access.caller.repo:
        return {"files": files}
    if repo not in (access.repo, *(place for _, place in access.team_places())):
        # It holds in other projects too, so this one's code can neither bear it out nor tell against it.
        return {"files": [relative(file, root) or file if os.path.isabs(file) else file for file in files]}
    found, anchors = anchor(content, files, root)
    return {"files": found, "anchors": anchors} if found or files else {"files": ()}


def _as_agent(access: Access, store: str, repo: str, type: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    if fields.get("pinned") or store == SECRET or type == "session":
        access.require_user("write pinned, secret or session memories")
    if access.caller.repo or (store == PERSONAL and repo not in (access.repo, GLOBAL)):
        access.require_user("write to a repo that it names; without --repo it writes to the project it works in")
    wish = "team" if store != PERSONAL else "global" if repo == GLOBAL else None
    return {"by": "agent", "source": access.caller.source} | ({"proposed": wish} if wish else {})
