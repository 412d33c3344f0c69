"""What agents are told, and what they were told."""

from gitmem.api.verbs import Verbs
from gitmem.recall import choose, fence, manifest

_ROOM = 9000


class Recall(Verbs):
    def context(self, prompt: str = "") -> str:
        """What a new session would be told at its start, or for this prompt."""
        with self._memories.one_look():
            viewer = self._memories.acting(agent=True)
            if not prompt:
                return manifest.build(viewer, _ROOM).text
            return fence.block(choose.for_prompt(viewer, prompt), viewer.settings.recall_max_chars, _ROOM).text
