"""Which of many texts are worth comparing: those that share a rare word."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

RARE_WORDS = 4  # of each text
LATEST_HOLDERS = 20  # of each word, so that the work grows no faster than the number of texts


def candidates(texts: Sequence[Collection[str]]) -> Iterator[list[int]]:
    """For each text, given as its distinct words and oldest first: the places of the older ones to compare it with."""
    frequency = Counter(chain.from_iterable(texts))
    shared = sorted(word for word, times in frequency.items() if times > 1)
    # The rarest word is 1, and one that no other text has gets no rank.
    rank = {word: number for number, word in enumerate(sorted(shared, key=frequency.__getitem__), 1)}
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for place, words in enumerate(texts):
        sharers: set[int] = set()
        for rare in sorted(filter(None, map(rank.get, words)))[:RARE_WORDS]:
            sharers.update(holders[rare][-LATEST_HOLDERS:])
            holders[rare].append(place)
        yield sorted(sharers)
