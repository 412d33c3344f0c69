"""One store's git repository. Writers hold gitmem's lock; readers need none, in any thread or process."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dulwich.objects import Commit
from dulwich.refs import DiskRefsContainer, Ref

from gitmem.errors import Busy, GitmemError
from gitmem.files import is_forbidden
from gitmem.git import config, founding, packing, skeleton, worktree
from gitmem.git.branch_update import BranchUpdate
from gitmem.git.index import Index, Unsupported, entry_for, stamp_of
from gitmem.git.message import Message
from gitmem.git.objects import Batch, Objects
from gitmem.git.program import git
from gitmem.git.skeleton import Kind
from gitmem.git.trees import Trees
from gitmem.locks import Lock

_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_FETCH_SECONDS = 1.0
_ATTEMPTS = 5


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.git_dir = root / ".git"
        if not (self.git_dir / "config").is_file():
            raise GitmemError(f"{root} is not the top folder of a git clone; run `gitmem init`, or choose another.")
        settings = config.local(self.git_dir)
        for key, plain in (("extensions.refStorage", "files"), ("extensions.objectFormat", "sha1")):
            if (found := config.get(settings, key)) not in ("", plain):
                raise GitmemError(f"gitmem cannot write {root}, which uses {found}; clone it again using {plain}.")
        self.objects = Objects(self.git_dir)
        self.trees = Trees(self.objects)
        self.slow_lock = Lock(self.git_dir / "gitmem-slow")  # Repacking, sync and purge take turns.
        self._update = BranchUpdate(self.git_dir)
        self._known_index: Index | None = None
        self._known_tree = "", ""

    @classmethod
    def create(cls, root: Path, kind: Kind) -> "Repository":
        """Make a store, or adopt one. Safe to repeat."""
        root.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not os.path.lexists(root / ".git"):
            founding.build(root, kind)
        repository = cls(root)
        if not repository.head():
            founding.fill(root, kind)
        skeleton.require_kind(str(root), kind, repository.kind())
        try:
            config.apply(repository.git_dir, kind)
        except OSError as error:
            if not is_forbidden(error):  # A clone that may only be read needs none of these settings.
                raise
        return repository

    def kind(self) -> Kind | None:
        """A pull can change the manifest, so the first commit must bear it out. A shallow clone lacks that commit."""
        if manifest := self.blob_id(skeleton.MANIFEST):
            said = skeleton.kind_in(self.read(manifest), str(self.root))
            if not said or self.is_shallow or skeleton.FIRST_COMMITS[said] in self.objects:
                return said
        return founding.kind_of(self.objects)

    @property
    def is_shallow(self) -> bool:
        return (self.git_dir / "shallow").exists()

    def shallow_ends(self) -> set[str]:
        """The commits whose parents a shallow clone lacks. To git, each seems to have added every file."""
        return set((self.git_dir / "shallow").read_text().split()) if self.is_shallow else set()

    def require_whole_history(self, action: str) -> None:
        if self.is_shallow:
            cure = "run `git fetch --unshallow` in it or, if it stays shallow, replace it with a new clone"
            raise GitmemError(f"{self.root} is a shallow clone, which lacks the history to {action}; {cure}.")

    def head(self) -> str:
        return self._position()[1]

    def branch(self) -> str:
        """Such as `refs/heads/main`, or `HEAD` when detached."""
        return self._position()[0]

    def tree(self, commit: str) -> str:
        known = self._known_tree
        if known[0] != commit:
            known = self._known_tree = commit, Commit.from_string(self.objects.read(commit)).tree.decode()
        return known[1]

    def blob_id(self, path: str, commit: str = "") -> str | None:
        """Of the regular file at `path`, in HEAD unless a commit is given."""
        return self.trees.blob_id(self.tree(commit or self.head()), path)

    def read(self, blob_id: str) -> bytes:
        return self.objects.read(blob_id)

    def author(self) -> str:
        return config.user(self.git_dir).get("name", "")

    def identity(self) -> str:
        return "{name} <{email}>".format_map(config.NOBODY | config.user(self.git_dir))

    def busy(self) -> str | None:
        """Why now is no time to commit, or to take a missing file for a deleted one."""
        present = os.listdir(self.git_dir)
        if operation := next((name for marker, name in _OPERATIONS.items() if marker in present), None):
            return f"a git {operation} is in progress"
        branch, head = self._position()
        if branch == "HEAD" or not head:
            return "no branch is checked out"
        if lock := self._update.foreign_lock(branch):
            return f"git holds {lock.name}"
        return "git is fetching" if "FETCH_HEAD" in present and self._pulling(branch, head) else None

    def commit_each(self, steps: Sequence[tuple[Mapping[str, bytes | None], Message]]) -> str | None:
        """Set these files or, for None, remove them, in HEAD and git's index. What the user has staged stays staged.

        Each step that changes something is a commit. Together they cost the disk flushes of one.
        """
        paths = (path for changes, _ in steps for path in changes)
        if bad := next((path for path in paths if not worktree.trackable(os.fsencode(path))), None):
            raise GitmemError(f"git cannot keep a file named {bad!r}; rename it.")
        self.repair()
        for _ in range(_ATTEMPTS):
            self._require_idle()
            branch, old = self._position()
            batch, tree, identity, new = Batch(self.objects), self.tree(old), self.identity(), old
            # Its own cache, since trees that are not written yet cannot be read again.
            trees, blobs = self.trees.fork(), dict[str, str | None]()
            for changes, message in steps:
                step = {path: None if data is None else batch.add_blob(data) for path, data in changes.items()}
                step |= dict.fromkeys(self._former_spellings(trees, tree, step))
                if any(blob != trees.blob_id(tree, path) for path, blob in step.items()):
                    tree, blobs = trees.changed(tree, step, batch), blobs | step
                    new = batch.add_commit(tree, [new], message.text(), identity)
            if new == old:
                return None
            batch.write()
            if self._move_branch(branch, old, new, blobs):
                self.trees, self._known_tree = trees, (new, tree)
                with suppress(OSError):  # The commit stands even if the disk has no room for its reflog line.
                    self._update.log(branch, old, new, identity)
                return new
        raise Busy(f"git keeps changing {self.root}; try again when it has finished.")

    def differences(self, paths: Iterable[str] | None = None) -> list[str]:
        """Regular files under `memories/` that are new, changed or missing, among these paths or all."""
        tree, index, files = self.tree(self.head()), self._index(), worktree.Files(self.root)
        if paths is None:
            committed = dict.fromkeys(files.below(b"memories")) | dict(self.trees.files(tree))
        else:
            committed = {os.fsencode(path): self.trees.blob_id(tree, path) for path in paths}

        def differs(name: bytes, blob: str | None) -> bool:
            if not (stat := files.stat(name)):
                return bool(blob) and not index.leaves_out(name)
            return not blob or blob != (index.clean_blob(name, stat) or files.blob_id(name))

        found = (name for name, blob in committed.items() if name.startswith(b"memories/") and differs(name, blob))
        return sorted(os.fsdecode(name) for name in found if worktree.trackable(name))

    def repair(self) -> None:
        """Finish or undo a commit that was killed midway. Never touches a lock of the user's."""
        self._update.finish_or_undo()

    def maintain(self) -> bool:
        """Repack if that is due, and say whether it was. Slow then, but it needs no lock that a commit needs."""
        if not os.access(self.git_dir, os.W_OK):
            return False
        with suppress(Busy), self.slow_lock.held(timeout=0):
            if packing.due(self.root):
                packing.repack(self.root)
                return True
        return False

    def _position(self) -> tuple[str, str]:
        names, commit = DiskRefsContainer(self.git_dir).follow(Ref(b"HEAD"))
        return os.fsdecode(names[-1]), (commit or b"").decode()

    def _require_idle(self) -> None:
        if reason := self.busy():
            raise Busy(f"In {self.root} {reason}; try again when that has ended.")

    def _pulling(self, branch: str, head: str) -> bool:
        """A pull holds no lock between its fetch and its merge, and a commit just then makes it fail."""
        with suppress(FileNotFoundError), open(self.git_dir / "FETCH_HEAD", "rb") as file:
            fetched, when = file.read(40).decode(errors="replace"), os.fstat(file.fileno()).st_mtime
            if abs(time.time() - when) < _FETCH_SECONDS and fetched != head:
                ref = self.git_dir / branch
                return not (fetched and ref.exists() and ref.stat().st_mtime > when)
        return False

    def _former_spellings(self, trees: Trees, tree: str, blobs: Mapping[str, str | None]) -> list[str]:
        """After a rename that changes only case, a disk that ignores case still finds the file by its old name."""
        if not worktree.ignores_case(self.root):
            return []
        added = {os.fsencode(path) for path, blob in blobs.items() if blob and not trees.blob_id(tree, path)}
        files = worktree.Files(self.root)
        return [os.fsdecode(name) for name in trees.spellings(tree, added) if not files.is_spelled_so(name)]

    def _move_branch(self, branch: str, old: str, new: str, blobs: Mapping[str, str | None]) -> bool:
        files, before = worktree.Files(self.root), self._index()

        def entry(name: bytes, blob: str) -> bytes:
            # The file may be newer than the bytes we were given, and stat data would then hide that from git.
            stat = files.stat(name)
            return entry_for(name, blob, stat if stat and files.blob_id(name) == blob else None)

        names = {os.fsencode(path): blob for path, blob in blobs.items()}
        after = before.changed(files, {name: entry(name, blob) if blob else None for name, blob in names.items()})
        try:
            after = self._update.prepare(branch, old, new, after)
            self._require_idle()
            moved = self._update.apply(before)
        finally:
            self._update.finish_or_undo()
        self._known_index = after if moved else None
        return moved

    def _index(self) -> Index:
        path, known = self.git_dir / "index", self._known_index
        try:
            if not known or known.stamp != stamp_of(path):
                known = Index.read(path)
        except Unsupported:
            self._require_idle()
            plain = ("--index-version=2", "--no-split-index", "--force-write-index")
            git(self.root, "-c", "index.sparse=false", "update-index", *plain)
            known = Index.read(path)
        except (FileNotFoundError, ValueError):
            self._require_idle()
            path.unlink(missing_ok=True)
            git(self.root, "reset", "--quiet")
            known = Index.read(path)
        self._known_index = known
        return known
