"""Reading and writing git objects.

dulwich's object store and packs are imported where they are used: that takes 14 ms, and most hooks read no object.
"""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from dulwich.object_format import SHA1
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree

from gitmem.errors import Busy, NotFound

if TYPE_CHECKING:
    from dulwich.object_store import DiskObjectStore

_PACK_FROM = 40  # objects; each loose one costs a disk flush
_STORED_FROM = 32 * 1024  # bytes; deflating a large folder's tree would take longer than the rest of the commit


class Objects:
    def __init__(self, git_dir: Path) -> None:
        self.folder = git_dir / "objects"

    def read(self, id: str) -> bytes:
        with self._opened() as store:
            # An object that a repack is moving can be missed once: not yet in a pack, then no longer loose.
            for _ in range(2):
                try:
                    return store.get_raw(ObjectID(id.encode()))[1]
                except (KeyError, FileNotFoundError):
                    continue
        raise NotFound(f"The store has no git object {id}; run `git fsck` in {self.folder.parent.parent}.")

    def __contains__(self, id: str) -> bool:
        with self._opened() as store:
            return any(ObjectID(id.encode()) in store for _ in range(2))

    def _opened(self) -> closing["DiskObjectStore"]:
        """Opened for each use: dulwich's store is not safe between threads, and keeps deleted packs in memory."""
        from dulwich.object_store import DiskObjectStore

        return closing(DiskObjectStore(self.folder, delta_base_cache_limit=1 << 20))


class EncodedTree(Blob):
    """A tree's bytes, which dulwich then hashes and writes without parsing them again."""

    type_name, type_num = Tree.type_name, Tree.type_num


class Batch:
    """New objects, held until `write` makes them all durable."""

    def __init__(self, objects: Objects) -> None:
        self._folder = objects.folder
        self._objects: dict[str, ShaFile] = {}

    def add_object(self, new: ShaFile) -> str:
        self._objects[new.id.decode()] = new
        return new.id.decode()

    def add_blob(self, data: bytes) -> str:
        return self.add_object(Blob.from_string(data))

    def add_commit(self, tree: str, parents: Sequence[str], text: str, identity: str, when: int | None = None) -> str:
        """Dated now in local time, or `when` in UTC."""
        commit = Commit()
        commit.tree = ObjectID(tree.encode())
        commit.parents = [ObjectID(parent.encode()) for parent in parents]
        commit.author = commit.committer = identity.encode()
        commit.author_time = commit.commit_time = when or int(time.time())
        commit.author_timezone = commit.commit_timezone = 0 if when else time.localtime().tm_gmtoff
        commit.message = text.encode()
        return self.add_object(commit)

    def write(self) -> None:
        if len(self._objects) >= _PACK_FROM:
            return self._write_pack()
        # Not `DiskObjectStore.add_object`, whose lock file on an object outlives a crash and blocks it for good.
        for id, new in self._objects.items():
            level = 0 if new.type_num == Tree.type_num and new.raw_length() > _STORED_FROM else 1
            with self._new_file(self._folder / id[:2] / id[2:]) as file:
                file.write(new.as_legacy_object(level))

    def _write_pack(self) -> None:
        from dulwich.pack import full_unpacked_object, write_pack_data, write_pack_index

        records = map(full_unpacked_object, self._objects.values())
        name = self._folder / "pack" / f"pack-{os.urandom(20).hex()}"
        with self._new_file(name.with_suffix(".pack")) as file:
            entries, checksum = write_pack_data(file.write, records, SHA1, num_records=len(self._objects))
        with self._new_file(name.with_suffix(".idx")) as file:
            write_pack_index(file, sorted((id, *place) for id, place in entries.items()), checksum)

    @contextmanager
    def _new_file(self, path: Path) -> Iterator[IO[bytes]]:
        descriptor, temp = tempfile.mkstemp(prefix="tmp_gitmem_", dir=self._folder)
        try:
            with open(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            _move(temp, path)
        except BaseException:
            Path(temp).unlink(missing_ok=True)
            raise


def _move(temp: str, path: Path) -> None:
    while os.path.exists(temp):
        # A repack removes empty folders, also one that we have just made.
        with suppress(FileNotFoundError):
            os.makedirs(path.parent, exist_ok=True)
            return os.replace(temp, path)
    raise Busy("git cleaned the store while gitmem wrote to it; try again.")
