"""The operators of a typed query: `"a phrase"`, `prefix*`, `tag:`, `type:`, `file:`, `branch:`, and NOT before any.

People paste errors and code into searches, and Whoosh's own parser takes their `*`, `?` and brackets for operators.
So only these forms count, and only in a short query of one line. All else is plain text.
"""

import re
from dataclasses import replace

from gitmem.index.tokens import phrase_terms
from gitmem.search.query import FIELDS, Condition, Query

MAX_CHARS = 300
MAX_WORDS_BESIDE_PHRASE = 4  # Among more words, as in an error message, quotes are part of the sentence.

_QUOTED = r'["“„](?P<{}>[^"“”]+)["”“]'
_PIECE = re.compile(
    rf"""(?P<negated>NOT\s+)?
    (?: (?P<field>{"|".join(FIELDS)}):(?:{_QUOTED.format("quoted")}|(?P<value>(?!//)[^\s"]+))
      | {_QUOTED.format("phrase")}
      | (?P<prefix>[^\W_][\w.-]*\w)\*
      | (?P<word>\S+)
    )(?!\S)""",
    re.VERBOSE,
)
# A NOT of English or SQL: "do NOT push", "404 NOT FOUND", "NOT NULL constraint failed".
_BEFORE_PLAIN_NOT = re.compile(r"(?i)\b(?:do|does|did|is|are|was|were|can|could|must|should|will|would|may)\s+$")
_AFTER_PLAIN_NOT = frozenset("NULL FOUND EXISTS EXIST IN LIKE SET ALLOWED SUPPORTED IMPLEMENTED NOT".split())


def parsed(query: Query) -> Query:
    """With its operators as conditions, and as its text only the words that are looked for."""
    text = query.text.strip()
    if len(text) > MAX_CHARS or "\n" in text:
        return query
    pieces = list(_PIECE.finditer(text))
    is_sentence = sum(bool(piece["word"] and not piece["negated"]) for piece in pieces) > MAX_WORDS_BESIDE_PHRASE
    words, conditions = [], []
    for piece in pieces:
        condition = _condition(piece)
        is_quotation = is_sentence and piece["phrase"] and not piece["negated"]
        if not condition or is_quotation or (piece["negated"] and _is_plain_not(piece)):
            words.append(piece[0])
            continue
        conditions.append(condition)
        if condition.kind in ("phrase", "prefix") and not condition.negated:
            words.append(condition.value)
    return replace(query, text=" ".join(words), conditions=tuple(conditions)) if conditions else query


def _condition(piece: re.Match[str]) -> Condition | None:
    negated = bool(piece["negated"])
    if piece["field"]:
        return Condition(piece["field"], piece["quoted"] or piece["value"], negated)
    if piece["prefix"]:
        return Condition("prefix", piece["prefix"], negated)
    phrase = piece["phrase"] or (piece["word"] if negated else "")
    return Condition("phrase", phrase, negated) if phrase_terms(phrase) else None


def _is_plain_not(piece: re.Match[str]) -> bool:
    return piece["word"] in _AFTER_PLAIN_NOT or bool(_BEFORE_PLAIN_NOT.search(piece.string, 0, piece.start()))
