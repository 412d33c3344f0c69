"""Which of many texts are worth comparing: those that share a rare word."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

RARE_WORDS = 4  # of each text
LATEST_HOLDERS = 20  # of each word, so that the work grows no faster than the number of texts


def candidates(texts: Sequence[Collection[str]]) -> Iterator[tuple[int, int]]:
    """For texts given as their distinct words, oldest first: the places of a newer one and of an older one."""
    frequency = Counter(chain.from_iterable(texts))
    shared = sorted(word for word, times in frequency.items() if times > 1)
    rank = {word: number for number, word in enumerate(sorted(shared, key=frequency.__getitem__), 1)}
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for place, words in enumerate(texts):
        sharers: set[int] = set()
        for rare in sorted(filter(None, map(rank.get, words)))[:RARE_WORDS]:
            sharers.update(holders[rare][-LATEST_HOLDERS:])
            holders[rare].append(place)
        for older in sorted(sharers):
            yield place, older
