"""Whether a match is good enough to put before an agent that did not ask for it.

A ranking always has a top, so this looks at absolute evidence. The more text a store holds, the better its best
chance match will be, so the bars rise with its size. Session records are counted apart from knowledge: a year of
them must not drown the ten rules that a user wrote.
"""

import numpy as np

from gitmem.search.corpus import Corpus
from gitmem.search.keywords import Keywords
from gitmem.search.meaning import Meaning
from gitmem.search.postings import Mask
from gitmem.search.view import Rows, Scores
from gitmem.search.vocabulary import FILLER, SUBJECTS

FILLER_WEIGHT = 0.25
ENOUGH_WORDS = 5  # beyond this many, only the share of the prompt that matched adds evidence
TURN_COST = 1.35  # a turn of a session mentions much in passing
SUBJECT_TERMS = 24  # a longer prompt touches every subject in passing
VAGUE = 0.65  # of the word bar: "run the tests" picks out one rule of ten, but no report of thousands
WORD_CREDIT, MAX_CREDIT = 0.07, 0.16  # the cosine that a word bar's worth of evidence stands in for
ROUTINE_COST, USUAL_ROUTINENESS, LEAST_ROUTINENESS = 0.7, 0.3, 0.25
LENGTH_COST, USUAL_WORDS = 0.05, 4  # a long prompt is somewhat close to everything


def deserving(corpus: Corpus, keywords: Keywords, meaning: Meaning) -> Mask:
    """Which rows to inject. Where there is no cosine to trust, keywords decide alone."""
    if FILLER.issuperset(keywords.terms):
        return np.zeros(len(corpus), bool)
    weights = _rarity(keywords.holders, len(corpus))
    weights[[term in FILLER for term in keywords.terms]] *= FILLER_WEIGHT
    word_bar, cosine_bar = bars(corpus)
    evidence = _evidence(corpus, keywords, weights) / word_bar
    cosine_bar += ROUTINE_COST * (max(meaning.routineness, LEAST_ROUTINENESS) - USUAL_ROUTINENESS)
    cosine_bar += LENGTH_COST * np.log(max(weights.sum() / USUAL_WORDS, 1))
    close = meaning.trusted + (WORD_CREDIT * evidence).clip(max=MAX_CREDIT) >= cosine_bar
    wanted: Mask = np.where(np.isnan(meaning.trusted), evidence >= 1, close) & (weights.sum() >= VAGUE * word_bar)
    return wanted


def bars(corpus: Corpus) -> tuple[Scores, Scores]:
    """For each row, the evidence and the cosine that chance seldom reaches: 0.16 and 0.27 at ten sentences."""
    kind = corpus["is_turn"].astype(np.intp)
    terms = np.bincount(kind, corpus["length"]).clip(min=30)
    return (0.038 * terms**0.3 * (1, TURN_COST))[kind], (0.12 + 0.031 * np.log(terms))[kind]


def _evidence(corpus: Corpus, keywords: Keywords, weights: Scores) -> Scores:
    """How many rare words' worth each row matches, times the share of the prompt that this is."""
    subject = _same_subject(corpus, keywords)
    share = np.maximum(keywords.total(weights * keywords.emphasis), subject) / (weights @ keywords.emphasis)
    evidence: Scores = np.maximum(keywords.total(weights), subject).clip(max=ENOUGH_WORDS) * share.clip(max=1)
    return evidence


def _rarity(holders: Rows, rows: int) -> Scores:
    """Inverse document frequency, scaled so that a word which one section holds, or none, weighs 1."""
    rows += 10  # In a store of five, a word that two memories hold is still rare.
    rarity: Scores = np.log((rows + 1) / (holders.clip(min=1) + 0.5)) / np.log((rows + 1) / 1.5)
    return rarity


def _same_subject(corpus: Corpus, keywords: Keywords) -> Scores:
    """For each row, the weight of the subjects that it shares with the prompt."""
    weights = np.zeros(len(corpus))
    for subject in SUBJECTS if len(keywords.terms) <= SUBJECT_TERMS else ():
        if not subject.isdisjoint(keywords.terms):
            rows = np.unique(corpus.postings(sorted(subject)).row)
            weights[rows] += _rarity(np.array(len(rows)), len(corpus))
    return weights
