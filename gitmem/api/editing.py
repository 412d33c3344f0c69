"""Memories as files: where they are, changing them in an editor, and deletions made by hand."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gitmem.api.verbs import Verbs, verb
from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.memory.model import SECRET, Memory
from gitmem.memory.names import folder_name, new_id
from gitmem.store import anchors, drafts, hand_edits, lookup, writing
from gitmem.templating import TEMPLATES

Editor = Callable[[Path], object]  # returns when the person has finished with the file


class Files(Verbs):
    deleted = verb(hand_edits.waiting_deletions)

    def path(self, ref: str = "") -> Path:
        """A memory's file, even one that cannot be read, or else the personal store's folder."""
        store_dir, key = lookup.locate(self._memories, ref) if ref else (self._memories.personal, "")
        return store_dir.root / key

    def edit(self, ref: str, editor: Editor) -> tuple[Memory | None, bool]:
        """The memory as the editor left it, committed, and whether it changed. None if the file was deleted."""
        memories = self._memories
        memories.require_user("edit memory files")
        store_dir, key = lookup.locate(memories, ref)
        store_dir.refuse_links(key)
        before = store_dir.stamp(key)
        editor(store_dir.root / key)
        if store_dir.name != SECRET:
            hand_edits.commit(memories, store_dir, [key])
        if problems := [problem for problem in memories.problems() if problem.path == store_dir.root / key]:
            raise GitmemError(str(problems[0]))
        return store_dir.load(key), store_dir.stamp(key) != before

    def write_new(self, editor: Editor, *, type: str = "fact", everywhere: bool = False) -> Memory | None:
        """A memory from its type's template. None if the person wrote nothing."""
        memories, type = self._memories, folder_name(type, "type")
        memories.require_user("edit memory files")
        template = TEMPLATES / f"memory/{type}.md"
        blank = (template if template.exists() else TEMPLATES / "memory/fact.md").read_bytes()
        # In `local/`, so that the text survives if it cannot be saved.
        scratch = memories.home.local / "drafts" / f"{new_id(type)}.md"
        write_atomically(scratch, blank)
        editor(scratch)
        data, memory = scratch.read_bytes(), None
        try:
            if data != blank and data.strip():
                memory = writing.change(memories, [drafts.typed_in(memories, data, blank, type, everywhere)])[0]
        except GitmemError as error:
            write_atomically(scratch, drafts.scrub(data.decode(errors="replace")).encode())
            raise GitmemError(f"{str(error).rstrip('.')}. Your text is kept in {scratch}.") from None
        scratch.unlink()
        return memory

    def decide_on_deleted(self, *, put_back: bool) -> int:
        """Bring those files back, or forget them. Returns their number."""
        memories = self._memories
        memories.require_user("decide on deleted files")
        for store_dir in memories.versioned_dirs():
            hand_edits.commit(memories, store_dir)
        waiting = self.deleted()
        for store_dir in memories.versioned_dirs():
            hand_edits.commit(memories, store_dir, many="put back" if put_back else "forget")
        return waiting

    def doubts(self, files: Sequence[str]) -> list[str]:
        """A sentence for each of these files, folders or globs that the project does not have."""
        root = self._memories.project.root
        if not root or self._memories.caller.repo:
            return []
        names = {file: anchors.relative(file, root) for file in files}
        return [
            f"There is no {name} in this project yet; the memory names it all the same."
            if name
            else f"{file} is not inside this project, so the memory is not tied to it."
            for file, name in names.items()
            if not name or not anchors.exists(name, root)
        ]
