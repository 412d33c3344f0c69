"""The Whoosh index of one repo: a document for each section. `whoosh.index.open_dir` opens it without gitmem.

It is a cache. Whoosh reports damage with errors of any class, and all of them lead to a rebuild.
"""

import errno
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import analysis, columns, fields, index, query
from whoosh.filedb.filestore import FileStorage
from whoosh.reading import SegmentReader, TermNotFound
from whoosh.searching import Searcher

from gitmem import __version__
from gitmem.errors import Busy
from gitmem.files import remove
from gitmem.index import cachefile, heap, languages
from gitmem.index.cachefile import Damaged
from gitmem.index.parts import Part
from gitmem.index.postings import Mask, PostingCache, pack
from gitmem.index.rows import ROW, UNRANKED, Analysed, Summary
from gitmem.index.tokens import STOP_WORDS
from gitmem.locks import Lock
from gitmem.memory.model import MARKS, Card

FORMAT = 6  # Raise it when terms, sections or what a card's fields hold change between releases.
# The name of the column of summaries says how they were made, so an index of another layout lacks it and is rebuilt.
_LAYOUT = repr((FORMAT, __version__, Card._fields, MARKS, ROW, languages.NAMES, sys.byteorder))
_SUMMARY = f"summary_{zlib.crc32(_LAYOUT.encode()):08x}"
_REMEMBERED_TERMS = 10_000
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE)

Changes = Mapping[str, Analysed | None]  # by key; None removes it


def _schema() -> Any:
    """The schema is pickled, so it names no class of ours.

    Whoosh is handed the terms from `tokens`. For other programs' queries, the analyser makes the same of plain words.
    """
    words = analysis.RegexTokenizer(r"[^\W_]+") | analysis.LowercaseFilter()
    return fields.Schema(
        key=fields.STORED,
        text=fields.TEXT(analyzer=words | analysis.StemFilter(lang="en", ignore=STOP_WORDS)),
        **{_SUMMARY: fields.COLUMN(columns.VarBytesColumn(allow_offsets=False))},  # Its offsets are written wrongly.
    )


class Segment(Part):
    """One of Whoosh's segments. Its file is open only while it is read, since a home may hold hundreds."""

    def __init__(self, folder: Path, reader: Any) -> None:
        column = reader.column_reader(_SUMMARY, translate=False)
        super().__init__([_summary(data, reader.is_deleted(number)) for number, data in enumerate(column) if data])
        if len(self.rows) != reader.doc_count_all():
            raise Damaged
        self._folder, self._schema, self._segment = folder, reader.schema, reader.segment()
        self._cache: PostingCache | None = None
        self._asked: dict[str, bytes] = {}

    def warm(self) -> PostingCache:
        if not self._cache:
            with self._reader() as reader:
                self._cache = PostingCache((term, _postings(reader, term)) for term in reader.field_terms("text"))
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
                asked.update({term: _postings(reader, term) for term in new})
        return [asked[term] for term in terms]

    def terms_with(self, prefix: str) -> Iterable[str]:
        with self._reader() as reader:
            return [term.decode() for term in reader.expand_prefix("text", prefix)]

    def holding(self, phrase: Sequence[str]) -> Mask:
        found = np.zeros(len(self.rows), bool)
        if all(self.postings([term for term in phrase if term not in UNRANKED])):
            with self._reader() as reader:
                found[list(query.Phrase("text", list(phrase)).docs(Searcher(reader, closereader=False)))] = True
        return found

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


Known = dict[str, Segment]  # by name: the segments that have been read, which are not read again


def read(folder: Path, known: Known) -> list[Segment]:
    """Raises `Damaged` if there is no usable index."""
    try:
        with _open(folder).reader() as reader:
            return [segment for segment, _, _ in _segments(folder, reader, known)]
    except Exception as error:
        raise Damaged from error


def write(folder: Path, changes: Changes, known: Known, megabytes: int) -> list[Segment]:
    """One commit. Returns the segments afterwards. Postings beyond `megabytes` are sorted on disk."""
    with Lock(folder / "lock").held():
        try:
            _commit(folder, _open(folder).writer(limitmb=megabytes), changes, known)
        except index.LockError:
            raise Busy(f"Another program is writing to the index in {folder}; try again later.") from None
        except Exception as error:
            if isinstance(error, OSError) and error.errno in _OUT_OF_ROOM:
                raise
            _clear(folder)
            _commit(folder, _storage(folder).create_index(_schema()).writer(limitmb=megabytes), changes, known)
        return read(folder, known)


def _commit(folder: Path, writer: Any, changes: Changes, known: Known) -> None:
    try:
        with writer.reader() as reader:
            segments = list(_segments(folder, reader, known))
            saved = {key for found in segments for key in _delete_outdated(writer, changes, *found)}
        for key, memory in changes.items():
            if memory and key not in saved:
                _add(writer, memory)
        writer.commit()
    finally:
        if not writer.is_closed:  # Not `cancel`, which writes first, and so keeps the lock when the disk is full.
            writer.writelock.release()


def _delete_outdated(writer: Any, changes: Changes, segment: Segment, reader: Any, offset: int) -> list[str]:
    """Returns the keys that the segment has as they are now, since another process, such as an import, was first."""
    current = []
    for key in changes.keys() & segment.places.keys():
        place, memory = segment.places[key], changes[key]
        documents = range(segment.first_rows[place], segment.first_rows[place + 1])
        if reader.is_deleted(documents[0]):
            continue
        if memory and memory.summary.stamp == segment.stamps[place]:
            current.append(key)
        else:
            for number in documents:
                writer.delete_document(offset + number)
    return current


def _add(writer: Any, memory: Analysed) -> None:
    """The first of a memory's documents carries its summary."""
    key, stamp, card, rows, links = memory.summary
    summary = cachefile.encode((key, stamp, tuple(card), rows, links))
    writer.add_document(key=key, text=memory.terms[0], **{_SUMMARY: summary})
    for terms in memory.terms[1:]:
        writer.add_document(key=key, text=terms)


def _storage(folder: Path) -> Any:
    """Whoosh copies all of a file that it maps, at every opening."""
    return FileStorage(str(folder), supports_mmap=False)


def _open(folder: Path) -> Any:
    for _ in range(5):
        with suppress(FileNotFoundError):  # A commit has just replaced the table of contents.
            opened = _storage(folder).open_index()
            if _SUMMARY in opened.schema:
                return opened
            break
    raise Damaged


def _segments(folder: Path, reader: Any, known: Known) -> Iterator[tuple[Segment, Any, int]]:
    """Each with its reader and the number of its first document."""
    for leaf, offset in reader.leaf_readers():
        if leaf.doc_count_all():
            name = leaf.segment().segment_id()
            yield known.get(name) or known.setdefault(name, Segment(folder, leaf)), leaf, offset


def _summary(data: bytes, is_deleted: bool) -> Summary:
    """A deleted memory keeps its rows, which number the documents, and loses its key."""
    key, stamp, card, rows, links = cachefile.decode(data)
    return Summary("" if is_deleted else key, stamp, Card._make(card), rows, links)


def _postings(reader: Any, term: str) -> bytes:
    try:
        return b"" if term in UNRANKED else pack(reader.postings("text", term).items_as("frequency"))
    except TermNotFound:
        return b""


def _clear(folder: Path) -> None:
    """Also what earlier versions wrote. Vectors go by their text, so they stay valid."""
    for pattern in ("*.toc", "*.seg", "*.segment", "manifest"):
        for path in folder.glob(pattern):
            remove(path)
