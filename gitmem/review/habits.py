"""What the user has typed in nearly the same words in several sessions, and might like to make a rule."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gitmem.index.tokens import tokens
from gitmem.learn import own_words
from gitmem.learn.conflicts import likeness
from gitmem.memory.names import suffix
from gitmem.review.candidates import candidates
from gitmem.state.prompts import Prompt

SESSIONS = 3  # in which an order must have been typed; one fewer for what is worded as a wish
NEAR = 0.65  # the share of their words that two sentences have in common
LEAST_WORDS = 3
LEAST_CHARS = 15
MAX_PROMPTS = 5000  # the latest

_WISH = re.compile(r"(?i)\b(?:always|never|avoid|prefer|don't|do not|instead of|make sure|every time|whenever)\b")
# A question, a slash command, a link, an assent, a report, or words that point at something in the session.
_ONLY_FOR_THEN = re.compile(
    r"""(?ix) [?？]\W*$ | ^/ | :// | ^\W*(?:yes|ok|okay|sure|great|thanks|alright|let's|はい)
    | \b(?:this|these|those|still|fail\w*|errors?|seeing|continue|option)\b"""
)


class Habit(NamedTuple):
    text: str  # as it was last typed
    time: float
    sessions: int
    wordings: tuple[str, ...]


class _Sentence(NamedTuple):
    text: str
    words: frozenset[str]


def find(prompts: Sequence[Prompt]) -> list[Habit]:
    """For one project's prompts, oldest first. The most frequent come first."""
    typed: defaultdict[_Sentence, list[Prompt]] = defaultdict(list)
    for prompt in prompts[-MAX_PROMPTS:]:
        for sentence in _sentences(prompt.text):
            typed[sentence].append(prompt)
    sentences = list(typed)
    leaders: list[_Sentence] = []  # for each sentence, the first one of its group
    groups = defaultdict(list)
    for sentence, places in zip(sentences, candidates([each.words for each in sentences]), strict=True):
        near = (leaders[place] for place in places if likeness(sentence.words, leaders[place].words) >= NEAR)
        leaders.append(next(near, sentence))
        groups[leaders[-1]].append(sentence)
    habits = []
    for group in groups.values():
        sessions = {prompt.session for sentence in group for prompt in typed[sentence]}
        time, text = max((typed[sentence][-1].time, sentence.text) for sentence in group)
        if len(sessions) >= (SESSIONS - 1 if _WISH.search(text) else SESSIONS):
            habits.append(Habit(text, time, len(sessions), tuple(sentence.text for sentence in group)))
    return sorted(habits, key=lambda habit: -habit.sessions)


def key(repo: str, text: str) -> str:
    """What a dismissed habit is known by."""
    return suffix(f"{repo} {text}", 16)


@lru_cache(maxsize=MAX_PROMPTS)
def _sentences(prompt: str) -> list[_Sentence]:
    typed = (text for text in own_words.sentences(prompt) if len(text) >= LEAST_CHARS)
    found = (_Sentence(text, frozenset(tokens(text))) for text in typed if not _ONLY_FOR_THEN.search(text))
    return [sentence for sentence in found if len(sentence.words) >= LEAST_WORDS]
