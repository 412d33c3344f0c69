"""Which of many texts are worth comparing: those that share a rare word."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence, Set

RARE_WORDS = 4  # of each text
LATEST_HOLDERS = 20  # of each word, so that the work grows no faster than the number of texts


def candidates(texts: Sequence[Set[str]]) -> Iterator[tuple[int, int]]:
    """For texts given as their words, oldest first: the places of a newer one and of an older one."""
    frequency = Counter(word for words in texts for word in words)
    holders: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=LATEST_HOLDERS))
    for place, words in enumerate(texts):
        shared = sorted((frequency[word], word) for word in words if frequency[word] > 1)
        rarest = [word for _, word in shared[:RARE_WORDS]]
        for older in sorted({older for word in rarest for older in holders[word]}):
            yield place, older
        for word in rarest:
            holders[word].append(place)
