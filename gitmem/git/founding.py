"""Starting a store, with two commits and a few files that are the same everywhere."""

import json
import os
import shutil
from pathlib import Path

from dulwich.objects import Tree
from dulwich.refs import DiskRefsContainer

from gitmem.errors import GitmemError
from gitmem.files import TEMP_PREFIX, write_atomically
from gitmem.git import tombstones, worktree
from gitmem.git.index import Index, entry_for
from gitmem.git.objects import Batch, Objects
from gitmem.git.program import git
from gitmem.git.skeleton import BRANCH, FIRST_COMMITS, FORMAT, MANIFEST, Kind, require_kind
from gitmem.git.trees import Trees
from gitmem.templating import template

# The first commits' ids follow from these. Changing one would keep new stores from merging with old ones.
_FOUNDER, _FOUNDED = "gitmem <gitmem@localhost>", 1767225600


def build(root: Path, kind: Kind) -> None:
    """Give a folder its `.git`, which appears whole or not at all. Memories already there stay, uncommitted."""
    _refuse_other_files(root, kind)
    temp = root / f"{TEMP_PREFIX}{os.urandom(6).hex()}"
    try:
        for folder in ("objects/pack", "objects/info", "refs/heads", "refs/tags"):
            os.makedirs(temp / folder)
        write_atomically(temp / "config", b"[core]\n\trepositoryformatversion = 0\n\tbare = false\n", durable=True)
        _seed(root, temp, kind)
        temp.rename(root / ".git")
    except OSError:
        if not (root / ".git").is_dir():  # Otherwise another process was first.
            raise
    finally:
        shutil.rmtree(temp, ignore_errors=True)


def fill(root: Path, kind: Kind) -> None:
    """Start a repository with no commit checked out: a clone of an empty remote, or of one whose HEAD is not main."""
    if DiskRefsContainer(root / ".git").allkeys() - {b"HEAD"}:
        require_kind(str(root), kind, kind_of(Objects(root / ".git")))
        git(root, "checkout", "--quiet", "main", "--")
    else:
        _refuse_other_files(root, kind)
        _seed(root, root / ".git", kind)


def kind_of(objects: Objects) -> Kind | None:
    return next((kind for kind, commit in FIRST_COMMITS.items() if commit in objects), None)


def _seed(root: Path, git_dir: Path, kind: Kind) -> None:
    objects = Objects(git_dir)
    batch = Batch(objects)
    empty = batch.add_object(Tree())
    first = batch.add_commit(empty, [], f"Start a {kind} gitmem store\n", _FOUNDER, _FOUNDED)
    blobs = {path: batch.add_blob(data) for path, data in sorted(_files(kind).items())}
    tree = Trees(objects).changed(empty, blobs, batch)
    second = batch.add_commit(tree, [first], "Lay out the store\n", _FOUNDER, _FOUNDED + 1)
    batch.write()
    for path, data in _files(kind).items():
        if not os.path.lexists(root / path):
            write_atomically(root / path, data)
    (git_dir / "index").unlink(missing_ok=True)
    Index([entry_for(path.encode(), blob, None) for path, blob in blobs.items()], (0, 0, b"")).write(git_dir / "index")
    write_atomically(git_dir / "HEAD", f"ref: {BRANCH}\n".encode(), durable=True)
    write_atomically(git_dir / BRANCH, f"{second}\n".encode(), durable=True)


def _refuse_other_files(root: Path, kind: Kind) -> None:
    expected = {path.partition("/")[0] for path in _files(kind)} | {tombstones.FOLDER}
    if others := sorted(name for name in set(os.listdir(root)) - expected if worktree.trackable(os.fsencode(name))):
        raise GitmemError(f"{root} holds other files, such as {others[0]}; choose an empty folder for the store.")


def _files(kind: Kind) -> dict[str, bytes]:
    texts = {
        MANIFEST: json.dumps({"format": FORMAT, "kind": kind}) + "\n",
        "README.md": template("store/README.md"),
        ".gitattributes": template("store/gitattributes"),
        ".gitignore": template("store/gitignore"),
        "memories/.gitkeep": "",  # git removes a folder that becomes empty, which would end the watch on it.
    }
    return {path: text.encode() for path, text in texts.items()}
