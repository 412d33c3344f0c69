"""Whether a new statement repeats an old one, overturns it, might overturn it, or has nothing to do with it."""

import re
from collections.abc import Mapping, Set
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from gitmem.index.tokens import stem
from gitmem.learn import choices
from gitmem.learn.own_words import sentences

MAX_COMPARED_CHARS = 2000


class Relation(IntEnum):
    UNRELATED = 0
    REPEATS = 1
    UNSURE = 2
    CONTRADICTS = 3


def _by_stem(families: list[frozenset[str]]) -> dict[str, frozenset[str]]:
    stemmed = (frozenset(map(stem, family)) for family in families)
    return {name: family for family in stemmed for name in family}


_EXCLUSIVE, _RIVALS = _by_stem(choices.EXCLUSIVE), _by_stem(choices.RIVALS)
_OPPOSITES = {
    stem(word): frozenset(map(stem, other))
    for ends in choices.OPPOSITES
    for end, other in (ends, ends[::-1])
    for word in end
}
_PURPOSES = frozenset(map(stem, choices.PURPOSES))
_WORD = re.compile(r"\w+(?:[-./:@+#']+\w+)*[+#]*|[,;(]")
_FRAMING = choices.word_set("""
    a an the i we you my our your it its this that is are be am was were have has do does should must will would
    please always ever now on from going forward future in for to of at with as and so also really just here
    actually use uses using used prefer prefers preferred like want decided agreed chose settled switched moved
    migrated switch project repo repository codebase remember anymore longer rather instead than i'd we've we're
    all every everywhere
""")
_NEGATION = re.compile(r"not|never|no|\w+n't|dont|cannot|stop|quit|avoid|hate|dislike|without")
_CHOOSING = re.compile(r"us(?:e|es|ing)|prefer\w*|like|hate|chose|is|are")
_SCOPING = frozenset(("for", "in", "on", "to", "when", "at", "with", "as", "because", "since", "inside", "under"))
# A number that is a setting's value, where "ticket 12" and "ticket 13" are two things.
_VALUE = re.compile(r"(?i)\b(?:is|are|port|version|to|at|after|us(?:e|es) \w+) v?(\d\S*)(?: \w+)?$")
_CHANGE = re.compile(r"(?i)\b(?:now|instead|switched|moved|migrated|changed|going forward|any ?more|no longer)\b")
_RULE = re.compile(r"(?i)\b(?:always(?! run)|should|must|decided|agreed|is (?:the|our|my))\b")
_DESCRIBED = re.compile(r"(?i)(?:the )?`?([\w-]+)`? (?:is|are|was|has) (?!(?:now )?(?:the|our|my|used|preferred)\b)")
_ADDITION = re.compile(r"(?i)\w also\b|\b(?:too|as well)\W*$")
_ATTRIBUTE = re.compile(r"(?i)(my|our|the) ((?:[\w-]+ ){1,4})(?:is|are) (?:now )?(?!not\b)(\S+(?: \S+)?)$")


class _Claim(NamedTuple):
    text: str
    favoured: tuple[str, ...]
    rejected: tuple[str, ...]
    terms: frozenset[str]  # of either kind
    objects: frozenset[str]  # what is chosen or refused: "npm" in "use npm for installs"

    @property
    def scope(self) -> frozenset[str]:
        return self.terms - self.objects - _PURPOSES


def relate(new: str, old: str) -> Relation:
    """A text that says several things is never overturned whole by a statement about one of them."""
    news, olds = _claims(new), _claims(old)
    if not news or not olds:
        return Relation.UNRELATED
    found = [max(_relate(claim, other) for other in olds) for claim in news]
    if max(found) == Relation.REPEATS:
        return min(found)
    alone = len(old) <= MAX_COMPARED_CHARS and all(
        re.match("(?i)it|they|because|other", rest.text) for rest in olds[1:]
    )
    return max(found) if alone and not _ADDITION.search(new) else min(max(found), Relation.UNSURE)


def rejects_something(text: str) -> bool:
    return any(claim.rejected for claim in _claims(text))


def _relate(new: _Claim, old: _Claim) -> Relation:
    if new.terms.isdisjoint(old.terms) and not _rivals(new.objects, old.objects, _EXCLUSIVE):
        return Relation.UNRELATED
    flipped = (set(new.rejected) & set(old.favoured) | set(new.favoured) & set(old.rejected)) - _undecided(new, old)
    if flipped:
        return _reversal(new, old, flipped)
    if set(new.favoured) == set(old.favoured) and (new.favoured or set(new.rejected) == set(old.rejected)):
        if new.favoured != old.favoured and not (new.objects == old.objects and len(new.objects) == 1):
            return Relation.UNSURE
        # "Use A, not B" repeats "use A", but "run A without B" says more than "run A".
        implied = set(old.rejected) or new.objects
        return Relation.REPEATS if set(new.rejected) <= implied else Relation.UNRELATED
    return _replacement(new, old)


def _undecided(*claims: _Claim) -> set[str]:
    """On both sides of one claim, as "quotes" in "single quotes, not double quotes"."""
    return {term for claim in claims for term in claim.favoured if term in claim.rejected}


def _reversal(new: _Claim, old: _Claim, flipped: set[str]) -> Relation:
    """One is for what the other is against."""
    if old.terms <= new.terms and not new.scope - old.terms:
        return Relation.CONTRADICTS
    if old.terms <= new.terms and not new.objects:
        return Relation.UNSURE  # "Deploys to dev need no approval" may only be an exception.
    if flipped & old.objects and flipped & new.objects:
        if new.scope and old.scope and new.scope.isdisjoint(old.scope):
            return Relation.UNRELATED
        whole = (old.objects & set(old.favoured) or old.objects) <= new.terms
        return Relation.CONTRADICTS if whole and new.scope <= old.scope else Relation.UNSURE
    return Relation.UNSURE if len(new.terms & old.terms) >= 0.6 * len(new.terms | old.terms) else Relation.UNRELATED


def _replacement(new: _Claim, old: _Claim) -> Relation:
    """The same frame with another value in it."""
    added, dropped = set(new.favoured) - set(old.favoured), set(old.favoured) - set(new.favoured)
    if not added or not dropped:
        return Relation.UNRELATED
    if _same_attribute(new.text, old.text):
        return Relation.CONTRADICTS
    swap = len(added) == len(dropped) == 1
    if _rivals(added, dropped, _RIVALS):
        return _rivalry(new, old, added, dropped)
    if swap and len(new.favoured) >= 2 and _rivals(added, dropped, _OPPOSITES):
        return Relation.CONTRADICTS if added <= new.objects and _CHANGE.search(new.text) else Relation.UNSURE
    if swap and len(new.favoured) >= 2 and all(re.search(r"\d", term) for term in added | dropped):
        value = _VALUE.search(new.text)
        changed = _CHANGE.search(new.text) or (value and value[1].lower() in "".join(added))
        return Relation.CONTRADICTS if changed else Relation.UNSURE
    same_purpose = new.scope and new.scope == old.scope and added <= new.objects
    new_ending = swap and new.favoured[-1] in added and old.favoured[-1] in dropped
    if same_purpose or (new_ending and (len(new.favoured) >= 3 or (len(new.favoured) == 2 and not new.objects))):
        return Relation.CONTRADICTS if _CHANGE.search(new.text) else Relation.UNSURE
    return Relation.UNRELATED


def _rivalry(new: _Claim, old: _Claim, added: set[str], dropped: set[str]) -> Relation:
    """Each names a tool that competes with the other's, which matters only if it is being chosen."""
    if _describes(new, added) or _describes(old, dropped):
        return Relation.UNRELATED
    one_for_one = len(added & new.objects) == len(dropped & old.objects) == 1
    if len(added) == len(dropped) == 1 or (new.scope == old.scope and one_for_one):
        chosen = _rivals(added, dropped, _EXCLUSIVE) and (added & new.objects or _RULE.search(new.text))
        return Relation.CONTRADICTS if chosen or _CHANGE.search(new.text) else Relation.UNSURE
    near = new.scope <= old.scope or old.scope <= new.scope
    return Relation.UNSURE if near and added & new.objects and dropped & old.objects else Relation.UNRELATED


def _describes(claim: _Claim, tools: set[str]) -> bool:
    """As "Docker is installed" does, where "Docker is our runtime" chooses it."""
    found = _DESCRIBED.match(claim.text)
    return bool(found and (subject := stem(found[1].lower())) in tools and subject in _RIVALS)


def _same_attribute(new: str, old: str) -> bool:
    """ "My editor is vim" has one value at a time; "the API is slow" does not."""
    first, second = _ATTRIBUTE.match(new), _ATTRIBUTE.match(old)
    if not first or not second or first[2].lower() != second[2].lower():
        return False
    return first[1].lower() == "my" or all(re.search(r"^[A-Z`]\S*$|^\S*[\d./]", found[3]) for found in (first, second))


def _rivals(first: Set[str], second: Set[str], among: Mapping[str, Set[str]]) -> bool:
    return any(not among[term].isdisjoint(second) for term in first if term in among)


@lru_cache(maxsize=4096)
def _claims(text: str) -> tuple[_Claim, ...]:
    claims = (_claim(sentence.rstrip(".!")) for sentence in sentences(text[:MAX_COMPARED_CHARS]))
    return tuple(claim for claim in claims if claim.terms)


def _claim(sentence: str) -> _Claim:
    sides: tuple[list[str], list[str]] = [], []
    objects: set[str] = set()
    against = choosing = False
    for word in _WORD.findall(_plainly(sentence.lower())):
        if word in (",", ";", "(", "but") or _NEGATION.fullmatch(word):
            against = word[0].isalpha() and word != "but"
            choosing = (choosing and word != "without") or (word == "not" and bool(objects))
        elif _CHOOSING.fullmatch(word) or word in _SCOPING:
            choosing = word not in _SCOPING
            against = against and (choosing or not sides[0])  # "A, not B, for C" is still about C.
        elif word not in _FRAMING:
            sides[against].append(term := stem(word))
            objects |= {term} if choosing else set()
    return _Claim(sentence, tuple(sides[0]), tuple(sides[1]), frozenset(sides[0] + sides[1]), frozenset(objects))


def _plainly(sentence: str) -> str:
    """The many ways to say "use A, not B", in that one."""
    sentence = re.sub(r"\b(?:switch|move|migrate)e?d? from (.{1,40}?) to (\S+)", r"use \2 not \1", sentence)
    sentence = re.sub(r"\b(?:(?:switch|migrate)e?d? to|(?:settled|decided) on|(?:going|went) with)\b", "use", sentence)
    sentence = re.sub(r"\b(prefer .{1,60}?) over\b", r"\1 not", sentence)
    return re.sub(r"\b(?:instead of|rather than)\b", "not", sentence)
