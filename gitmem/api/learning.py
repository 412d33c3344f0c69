"""Distilling past sessions."""

from gitmem.api.verbs import Verbs
from gitmem.learn import distill, extractor
from gitmem.learn.distill import Batch, State
from gitmem.memory.model import Memory

__all__ = ["Batch", "Learning", "State"]


class Learning(Verbs):
    def plan(self, *, everywhere: bool = False) -> list[Batch]:
        """One batch for each call that distilling would take. Calls nothing."""
        self._memories.require_user("distill sessions")
        return distill.plan(self._memories, everywhere=everywhere)

    def distill(self, batch: Batch, program: str) -> list[Memory]:
        """Have a program, named as in the `extractor` setting, read one batch. Returns what it taught."""
        self._memories.require_user("distill sessions")
        return distill.read(self._memories, batch, program)

    def program(self) -> str:
        """The `extractor` setting, or else an agent program that is installed. Empty if there is neither."""
        return extractor.chosen(self._memories)

    def command(self, program: str) -> str:
        """The shell command that a name such as `claude` stands for."""
        return extractor.command_of(program)

    def state(self) -> State:
        """How the background work of the `extractor` setting stands."""
        return distill.state(self._memories)
