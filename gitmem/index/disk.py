"""The Whoosh index of one repo: a document for each section. `whoosh.index.open_dir` opens it without gitmem.

It is a cache. Whoosh reports damage with errors of any class, and all of them lead to a rebuild.
"""

import errno
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import analysis, columns, fields, index
from whoosh.codec import default_codec
from whoosh.filedb.filestore import FileStorage
from whoosh.reading import SegmentReader, TermNotFound

from gitmem import __version__
from gitmem.errors import Busy
from gitmem.files import remove
from gitmem.index import cachefile, heap, languages
from gitmem.index.cachefile import Damaged
from gitmem.index.hashes import among
from gitmem.index.parts import Part
from gitmem.index.postings import Mask, PostingCache
from gitmem.index.rows import ROW, SEPARATOR, UNRANKED, Analysed
from gitmem.index.tokens import STOP_WORDS
from gitmem.locks import Lock
from gitmem.memory.model import MARKS, Card

FORMAT = 8  # Raise it when terms, sections or what a card's fields hold change between releases.
# The name of the column of summaries says how the index was made, so one of another layout lacks it and is rebuilt.
_LAYOUT = repr((FORMAT, __version__, Card._fields, MARKS, ROW, languages.NAMES, sys.byteorder))
_SUMMARY = f"summary_{zlib.crc32(_LAYOUT.encode()):08x}"
_REMEMBERED_TERMS = 10_000
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE)

Changes = Mapping[int, Analysed | None]  # by `rows.name_of`; None removes it


def _schema() -> Any:
    """The schema is pickled, so it names no class of ours.

    Whoosh is handed the terms from `tokens`. For other programs' queries, the analyser makes the same of plain words.
    """
    words = analysis.RegexTokenizer(r"[^\W_]+") | analysis.LowercaseFilter()
    of_bytes = fields.COLUMN(columns.VarBytesColumn(allow_offsets=False))  # Its offsets are written wrongly.
    text = fields.TEXT(analyzer=words | analysis.StemFilter(lang="en", ignore=STOP_WORDS))
    return fields.Schema(key=fields.STORED, text=text, **{_SUMMARY: of_bytes})


class Segment(Part):
    """One of Whoosh's segments. Its file is open only while it is read, since a home may hold hundreds."""

    def __init__(self, folder: Path, reader: Any, summaries: Sequence[Any]) -> None:
        super().__init__([(rows, links) for _, _, _, rows, links in summaries])
        if len(self.rows) != reader.doc_count_all():
            raise Damaged
        self._folder, self._schema = folder, reader.schema
        # A writer marks its deletions in this object, which would take the postings from rows that may count again.
        self._segment = deepcopy(reader.segment())
        self.rows["version"][list(self._segment.deleted_docs())] = 0
        self._cache: PostingCache | None = None
        self._asked: dict[str, bytes] = {}

    def warm(self) -> PostingCache:
        if not self._cache:
            with self._reader() as reader:
                self._cache = PostingCache((term, self._read(reader, term)) for term in reader.field_terms("text"))
            self._asked = {}
            heap.trim()
        return self._cache

    def postings(self, terms: Sequence[str]) -> list[bytes]:
        if self._cache:
            return self._cache.get(terms)
        if len(asked := self._asked) > _REMEMBERED_TERMS:
            asked = self._asked = {}
        if new := [term for term in terms if term not in asked]:
            with self._reader() as reader:
                asked.update({term: self._read(reader, term) for term in new})
        return [asked[term] for term in terms]

    def terms_with(self, prefix: str) -> Iterable[str]:
        with self._reader() as reader:
            return [term.decode() for term in reader.expand_prefix("text", prefix)]

    def holding(self, phrase: Sequence[str]) -> Mask:
        from whoosh.query import Phrase  # Only phrases need these, which would add 15 ms to every first call.
        from whoosh.searching import Searcher

        found = np.zeros(len(self.rows), bool)
        if all(self.postings([term for term in phrase if term not in UNRANKED])):
            with self._reader() as reader:
                found[list(Phrase("text", list(phrase)).docs(Searcher(reader, closereader=False)))] = True
        return found

    def _read(self, reader: Any, term: str) -> bytes:
        try:
            return b"" if term in UNRANKED else self.packing.pack(reader.postings("text", term).items_as("frequency"))
        except TermNotFound:
            return b""

    @contextmanager
    def _reader(self) -> Iterator[Any]:
        try:
            with SegmentReader(_storage(self._folder), self._schema, self._segment) as reader:
                yield reader
        except Exception as error:
            if not isinstance(error, FileNotFoundError):  # That only means that it was merged into another.
                with suppress(OSError):
                    _clear(self._folder)
            raise Damaged from error


class SavedIndex:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[str, Segment] = {}  # by name; a segment is read only once

    def segments(self) -> list[Segment]:
        """Like `memories`, it raises `Damaged` if there is no usable index."""
        with self._reader() as reader:
            return self._segments(reader)

    def memories(self) -> list[tuple[str, int, Card]]:
        """The key, version and card of each that is not deleted."""
        found = []
        with self._reader() as reader:
            for name, leaf in _leaves(reader).items():
                summaries = _summaries(leaf)
                segment = self._known.get(name) or Segment(self._folder, leaf, summaries)
                self._known[name] = segment  # So `segments` need not read them again.
                first_rows = np.flatnonzero(segment.rows["section"] == 0).tolist()
                for number, (key, version, card, _, _) in zip(first_rows, summaries, strict=True):
                    if not leaf.is_deleted(number):
                        found.append((key, version, Card._make(card)))
        return found

    def write(self, changes: Changes, megabytes: int) -> None:
        """One commit. Postings beyond `megabytes` are sorted on disk."""
        with Lock(self._folder / "lock").held():
            try:
                self._commit(self._open(), changes, megabytes)
            except index.LockError:
                raise Busy(f"Another program is writing to the index in {self._folder}; try again later.") from None
            except Exception as error:
                if isinstance(error, OSError) and error.errno in _OUT_OF_ROOM:
                    raise
                _clear(self._folder)
                self._commit(_storage(self._folder).create_index(_schema()), changes, megabytes)

    def _commit(self, opened: Any, changes: Changes, megabytes: int) -> None:
        codec = default_codec(compression=0)  # Nearly twice the size, but a tenth off an import.
        codec.length_stats = False  # They only let Whoosh's own ranking skip blocks, and take a third of a commit.
        writer = opened.writer(limitmb=megabytes, codec=codec)
        try:
            saved = self._delete_outdated(writer, changes)
            for memory in changes.values():
                if memory and memory.version not in saved:
                    _add(writer, memory)
            writer.commit()
        finally:
            if not writer.is_closed:  # Not `cancel`, which writes first, and so keeps the lock when the disk is full.
                writer.writelock.release()

    def _delete_outdated(self, writer: Any, changes: Changes) -> set[int]:
        """Returns the versions that are there already, since another process, such as an import, was first."""
        with writer.reader() as reader:
            rows = np.concatenate([np.empty(0, ROW), *(segment.rows for segment in self._segments(reader))])
        saved = set()
        for number in np.flatnonzero(among(rows["name"], list(changes))).tolist():
            memory = changes[int(rows["name"][number])]
            if memory and memory.version == rows["version"][number] and not writer.is_deleted(number):
                saved.add(memory.version)
            else:
                writer.delete_document(number)
        return saved

    @contextmanager
    def _reader(self) -> Iterator[Any]:
        try:
            with self._open().reader() as reader:
                yield reader
        except Exception as error:
            raise Damaged from error

    def _open(self) -> Any:
        for _ in range(5):
            with suppress(FileNotFoundError):  # A commit has just replaced the table of contents.
                opened = _storage(self._folder).open_index()
                if _SUMMARY in opened.schema:
                    return opened
                break
        raise Damaged

    def _segments(self, reader: Any) -> list[Segment]:
        self._known = known = {
            name: self._known.get(name) or Segment(self._folder, leaf, _summaries(leaf))
            for name, leaf in _leaves(reader).items()
        }
        return list(known.values())


def is_sound(folder: Path) -> bool:
    """Reads the index in full."""
    try:
        for segment in SavedIndex(folder).segments():
            segment.warm()
    except Damaged:
        return False
    return True


def _add(writer: Any, memory: Analysed) -> None:
    """The first of a memory's documents also carries its summary: all that ranks it without reading its file."""
    key, (first, *others) = memory.card.key, memory.terms
    summary = cachefile.encode((key, memory.version, tuple(memory.card), *memory.tables))
    writer.add_document(key=key, text=first.split(SEPARATOR), **{_SUMMARY: summary})
    for terms in others:
        writer.add_document(key=key, text=terms.split(SEPARATOR))


def _leaves(reader: Any) -> dict[str, Any]:
    """The reader of each segment, by its name."""
    return {leaf.segment().segment_id(): leaf for leaf, _ in reader.leaf_readers() if leaf.doc_count_all()}


def _summaries(reader: Any) -> list[Any]:
    values = reader.column_reader(_SUMMARY, translate=False)  # Its iterator would seek for each empty value too.
    return [cachefile.decode(data) for number in range(reader.doc_count_all()) if (data := values[number])]


def _storage(folder: Path) -> Any:
    """Whoosh copies all of a file that it maps, at every opening."""
    return FileStorage(str(folder), supports_mmap=False)


def _clear(folder: Path) -> None:
    """Also what earlier versions wrote. Vectors go by their text, so they stay valid."""
    for pattern in ("*.toc", "*.seg", "*.segment", "manifest"):
        for path in folder.glob(pattern):
            remove(path)
