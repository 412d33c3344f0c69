"""The index and the model, and what they know about words and names."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NamedTuple

from gitmem.api.verbs import Verbs, verb
from gitmem.index import disk, model
from gitmem.index.model import DownloadFailed
from gitmem.search.excerpt import excerpt, marks
from gitmem.state.notices import Notices
from gitmem.store import hand_edits, searching

__all__ = ["DownloadFailed", "IndexState", "Indexing", "ModelState", "excerpt", "marks"]

ModelState = Literal["off", "no-extra", "no-model", "damaged", "ready"]


class IndexState(NamedTuple):
    saved: int  # repos that have an index on disk
    damaged: int  # those of them that the next search rebuilds


class Indexing(Verbs):
    did_you_mean = verb(searching.did_you_mean)
    resolve = verb(searching.named)
    ask_gates_again = verb(hand_edits.ask_gates_again)

    def state(self) -> IndexState:
        """Reads every saved index in full."""
        folders = {path.parent for path in self._memories.home.cache.glob("index/*/*/*.toc")}
        return IndexState(len(folders), sum(not disk.is_sound(folder) for folder in folders))

    def model_state(self, *, load: bool = False) -> ModelState:
        """Only loading it shows whether it is damaged."""
        settings = self._memories.settings
        if not settings.semantic:
            return "off"
        state = model.state(settings.model)
        return "damaged" if load and state == "ready" and not self._memories.model() else state

    def prepare(self) -> str:
        """Create the store and fetch the model, if need be. Returns what the user is yet to be told of it."""
        self._memories.personal.git.head()
        if self.model_state() == "no-model":
            model.download(self._memories.settings.model)
        searching.note_missing_runtime(self._memories)
        notices = Notices(self._memories.database)
        notice = notices.waiting("").get(searching.KEYWORDS_ONLY)
        notices.mark_shown(searching.KEYWORDS_ONLY)
        return notice.text if notice else ""

    def drop(self) -> None:
        """Throw the index and vectors away; they are made again from the files."""
        self._memories.runtime.drop_index()

    def unembedded(self) -> int:
        """How many passages have no vector yet."""
        if not (loaded := self._memories.model()):
            return 0
        return sum(len(folder.index.unembedded(loaded)) for folder in self._memories.folders(everywhere=True))

    def embed(self, advance: Callable[[int], None] = lambda count: None) -> None:
        """Compute those vectors on every core. `advance` is called as they are done."""

        def on_every_core(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
            for done in pool.map(work, items):
                advance(1)
                yield done

        if loaded := self._memories.model():
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for folder in self._memories.folders(everywhere=True):
                    folder.index.embed(loaded, lambda: False, on_every_core)
