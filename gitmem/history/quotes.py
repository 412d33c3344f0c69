"""Finding where else a memory's words stand: in session records, in commit messages and in other memories."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gitmem.git.program import git
from gitmem.memory import record
from gitmem.memory.key import Key

# In characters. A shorter sentence than the first, such as `commit and push`, turns up by chance in unrelated work;
# one shorter than the second, such as `## Why`, turns up anywhere.
DISTINCTIVE, SHORTEST = 24, 12
_OPENING = 40  # Titles and subjects cut a sentence short, so its opening counts as well.
_FEW = 2000  # phrases; with more, looking up each stretch of a text is quicker than searching it for each phrase
_BOOKKEEPING = re.compile(r"\A\s*---\n(.*?)\n---\n", re.DOTALL)
_TITLE = re.compile(r"^title *:(.*)$", re.MULTILINE | re.IGNORECASE)

Versions = Sequence[tuple[str, bytes]]  # the path and the bytes of each


class Phrases:
    """The id and sentences of every version of a memory, compared by their words alone."""

    def __init__(self, versions: Versions, shortest: int = DISTINCTIVE) -> None:
        texts = ((path, data.decode(errors="replace")) for path, data in versions)
        self._phrases = {phrase for path, text in texts for phrase in _phrases(path, text, shortest)}
        self._sizes = set(map(len, self._phrases))

    def occur_in(self, text: str | bytes) -> bool:
        if isinstance(text, bytes):
            text = text.decode(errors="replace")
        words = f" {words_of(text)} "
        if len(self._phrases) <= _FEW:
            return any(phrase in words for phrase in self._phrases)
        return any(words[at : at + size] in self._phrases for size in self._sizes for at in range(len(words)))

    def versions_in(self, root: Path) -> Iterator[tuple[str, str]]:
        """The path and blob of each file version in history that added a line with one of the phrases."""
        options = ("--patch", "--unified=0", "--full-index", "--no-renames", "--no-prefix", "--text", "--no-textconv")
        plain = ("--no-color", "--no-ext-diff", "--no-show-signature", "--format=", "--output-indicator-new=>")
        path = blob = ""
        for line in io.BytesIO(git(root, "log", "--all", *options, *plain, timeout=1800)):
            if line.startswith(b"index "):
                blob = line[48:88].decode()
            elif line.startswith(b"+++ "):
                path = os.fsdecode(line[4:].rstrip(b"\t\n"))
            elif path and line.startswith(b">") and self.occur_in(line):
                yield path, blob
                path = ""


def _phrases(path: str, text: str, shortest: int) -> Iterator[str]:
    text = text.replace("\r\n", "\n").lstrip("\ufeff")
    # Not the front matter parser: a file that it rejects may be just the one to purge.
    header = _BOOKKEEPING.match(text)
    body = text[header.end() :] if header else text
    if turns := record.turns(body):  # One session's answers repeat another's without quoting them.
        body = "\n".join(turn.title for turn in turns)
    sentences = [*_TITLE.findall(header[1] if header else ""), *body.split("\n"), *re.split(r"[.!?]\s|[\n。]", body)]
    for words in map(words_of, sentences):
        if len(words) >= (SHORTEST if re.search(r"\d", words) else shortest):
            yield words[:_OPENING]
            yield words[-_OPENING:]
    if len(name := words_of(Key.of(path).id)) >= SHORTEST or re.search(r"\d", name):
        yield f" {name} "
    if not turns and 4 <= len(whole := words_of(body)) < shortest:
        yield f" {whole} "


def words_of(text: str) -> str:
    """Punctuation goes, and with it the differences between Markdown, YAML and JSON spellings."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\\[nt]", " ", text).casefold()))
