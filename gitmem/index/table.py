"""The inverted index as it is saved: a Whoosh term table. No other module imports Whoosh.

A term's postings are one packed array, so that numpy scores them without a Python loop. Whoosh's document-level
writer and scorer work a posting at a time, which is some forty times slower than a hook can afford.
"""

import io
import warnings
from collections.abc import Iterable, Iterator

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Whoosh predates today's rules on escapes and `is`.
    from whoosh.filedb.filetables import OrderedHashReader, OrderedHashWriter
    from whoosh.filedb.structfile import BufferFile, StructFile


class TermTable:
    """Reads from bytes, never from a file, which could be cut short under it."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._reader = OrderedHashReader(BufferFile(data))

    @classmethod
    def of(cls, postings: Iterable[tuple[bytes, bytes]]) -> "TermTable":
        """From `(term, postings)` pairs in order of term."""
        buffer = _Buffer()
        writer = OrderedHashWriter(StructFile(buffer))
        writer.add_all(postings)
        writer.close()
        return cls(buffer.getvalue())

    def get(self, term: bytes) -> bytes | None:
        found: bytes | None = self._reader.get(term)
        return found

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        yield from self._reader.items()

    def terms_from(self, start: bytes) -> Iterator[bytes]:
        yield from self._reader.keys_from(start)


class _Buffer(io.BytesIO):
    def close(self) -> None:
        """Whoosh closes what it wrote to, which would discard the bytes."""
