"""Random work on five clones. `STRESS_OPERATIONS=1000` gives the long form, and `STRESS_SEED` another story."""

import os
import random
import re
from collections import Counter

from gitmem.memory import markdown
from gitmem.sync import merges
from tests.git.helpers import assert_clean, git

OPERATIONS = int(os.environ.get("STRESS_OPERATIONS", "30"))
SEED = int(os.environ.get("STRESS_SEED", "1"))


class Story:
    """Every text written holds a word of its own, by which it can be found again."""

    def __init__(self):
        self.dice = random.Random(SEED)
        self.written, self.withdrawn = set(), set()

    def sentence(self):
        self.written.add(word := f"word{len(self.written)}x")
        return f"This line says {word}."

    def pick(self, machine):
        # The oldest few, which every clone has, so that edits collide.
        memories = sorted(machine.store.memories(), key=lambda memory: int(memory.title.split()[1]))
        return self.dice.choice(memories[:4]) if memories else self.remember(machine)

    def remember(self, machine):
        return machine.store.remember(f"{self.sentence()}\n{self.sentence()}", title=f"Note {len(self.written)}")

    def rewritten(self, memory):
        lines = memory.content.split("\n")
        at = self.dice.randrange(len(lines) + 1)
        self.withdrawn |= words("".join(lines[at : at + 1]))
        return "\n".join([*lines[:at], self.sentence(), *lines[at + 1 :]])

    def edit(self, machine):
        machine.store.update(memory := self.pick(machine), self.rewritten(memory))

    def edit_by_hand(self, machine):
        memory = self.pick(machine)
        memory.path.write_bytes(markdown.amend(memory.path.read_bytes(), {}, self.rewritten(memory)))
        machine.git("commit", "--all", "--message", "Edit by hand")

    def retag(self, machine):
        machine.store.update(self.pick(machine), tags=self.dice.sample("abcde", 2))

    def move(self, machine):
        machine.store.update(self.pick(machine), type=self.dice.choice(["fact", "decision", "lesson"]))

    def forget(self, machine):
        self.withdrawn |= words(machine.store.forget(self.pick(machine).id).content)

    def sync(self, machine):
        machine.sync()

    def plain_git(self, machine):
        machine.git("pull", check=False)
        merges.finish(machine.store)
        machine.git("push")


def words(text):
    return set(re.findall(r"word\d+x", text))


def test_five_clones_converge_and_lose_nothing(world):
    machines, story = [world.machine() for _ in range(5)], Story()
    steps = {"remember": 4, "edit": 4, "edit_by_hand": 1, "retag": 1, "move": 1, "forget": 2, "sync": 3, "plain_git": 3}

    for step in story.dice.choices(list(steps), list(steps.values()), k=OPERATIONS):
        getattr(story, step)(story.dice.choice(machines))
    for machine in machines + machines:
        machine.sync()

    assert {machine.git("rev-parse", "HEAD") for machine in machines} == {git(world.remote, "rev-parse", "main")}
    for machine in machines:
        assert_clean(machine.root)
        assert machine.store.problems() == []
    memories = list(machines[0].store.memories())
    assert max(Counter(memory.id for memory in memories).values()) == 1
    assert story.written - story.withdrawn <= words(" ".join(memory.content for memory in memories))
    assert story.written == words(git(world.remote, "log", "--patch", "main"))
