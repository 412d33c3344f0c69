"""What the model makes of a query."""

from typing import NamedTuple

import numpy as np

from gitmem.index.model import Model
from gitmem.index.view import Scores
from gitmem.search.corpus import Corpus

QUERY_TOKENS = 48  # the model's time grows with length, and a request's start says what it is about
MAX_FOREIGNNESS = 0.3
FEW_TERMS, FEW_TERMS_COST = 6, 0.1  # a text of a word or two (its title counts again) is somewhat close to any word


class Meaning(NamedTuple):
    """Each row's cosine to the query, NaN where it is unknown."""

    cosines: Scores
    trusted: Scores  # all NaN for a language that the model cannot read, where a high cosine proves nothing
    routineness: float  # the query's cosine to the nearest routine request

    @classmethod
    def of(cls, text: str, corpus: Corpus, model: Model | None) -> "Meaning":
        unknown = np.full(len(corpus), np.nan)
        if not model or not text.strip():
            return cls(unknown, unknown, 0)
        vector = model.embed(text, QUERY_TOKENS)
        cosines = corpus.cosines(model, vector)
        routine, foreign = (model.calibrated(np.vecdot(bank, vector)).max() for bank in (model.routine, model.foreign))
        trusted = cosines - FEW_TERMS_COST * (corpus["length"] < FEW_TERMS) if foreign < MAX_FOREIGNNESS else unknown
        return cls(cosines, trusted, float(routine))
