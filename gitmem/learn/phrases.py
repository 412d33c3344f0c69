"""The English phrases with which a user says outright that something is to last. All else is left to the agent."""

import re
from typing import NamedTuple

from gitmem.learn.own_words import sentences, unquoted

MAX_STATEMENTS = 10  # from one prompt
MAX_SENTENCE_CHARS = 300  # unless the user asks us to remember it
MAX_DICTATED_CHARS = 4000


def _phrase(pattern: str) -> re.Pattern[str]:
    """A pattern in which a space is a space, a line break is nothing, and case is ignored."""
    return re.compile(re.sub(r"\n *", "", pattern), re.IGNORECASE)


_FILLER = r"(?:(?:ok(?:ay)?|also|and|but|so|oh|btw|by the way|please|no|(?:can|could) you)\b[\s,.!:;—-]*){0,6}"
_MY_PROJECTS = r"(?:in|for|across) (?:all|each|any)(?: of)? my (?:projects|repos|repositories)"
_ASKING = r"""(?:remember(?: th(?:is|at))?(?: for (?:later|next time))?:|remember,|remember that(?! for )
    |remember(?= (?:we|our|my|always|never) )|remember to(?= always | never )
    |(?:keep in mind(?! the (?!.*\b(?:is|are|has|have|must|needs?)\b))
    |for future reference)(?: that|[:,])?) (?:that )?"""
_REQUEST = _phrase(rf"{_FILLER}(?P<everywhere>{_MY_PROJECTS}[,:]? )?(?P<asking>{_ASKING})?")
_DICTATION = _phrase(r"\s*(?:please )?remember(?:(?: this| the following)?:[ \t]*\n| that (?=[^\n.?!]{1,200}: *\n))")
_JOINED = _phrase(r"(?:,|;| -| —|,? and) (?=(?:please )?(?:remember that|from now on),? .)")
_TASK_AFTER = _phrase(r",? (?:so|and) (?:then|now|please) |, (?:can|could) you |(?: -| —|;) (?:why|what|how) ")

# A verb in the imperative: "never push", but not "never pushes", "never seen" or "never mind".
_VERB = r"""(?!(?:mind|the|an?|on|in|at|to|been|seen|got|had|was|heard|said|did|done|made|again|true|false|it|i|we|you
    |is|\w+[^sua\W]s|\w{2,}[^e\W]ed|\w{3,}ing)\b)[a-z]+(?:-[a-z]+)?,? \S"""
_FORMS = {
    "preference": _phrase(rf"(?:always|never(?:,? ever)?) {_VERB}|i prefer (?!the |if |you )\S\S|from now on,? \S+ \S"),
    "decision": _phrase(r"we(?:'ve| have)? (?:decided|agreed) (?!not to\W*$)\S+ \S"),
}
_OWN_OPENING = _phrase(rf"{_FILLER}(?:{_ASKING}|{_MY_PROJECTS}|from now on|we (?:decided|agreed))")
# Tied to this moment, or to something that a later reader cannot see.
_PASSING = _phrase(r"""\b(?:for now|right now|today|this time|yet|your (?:plan|approach|suggestion)
    |(?:this|these|those)\b(?! (?:project|repo\w*|codebase|team))|(?:do|did) that)\b
    |^(?:\S+ ){1,3}(?:it|them|that)\b""")
# "Remember that bug we had", "remember that next time".
_POINTS_BACK = _phrase(r"""(?:(?:\w+ ){1,2}(?:we|i|you) (?:had|\w+ed|saw|did|made)\b|(?:the )?next time\W*$
    |(?:in (?:the )?future|from now on|going forward|as well)\W*$|\W*[a-z]*\W*$|\[(?:private|redacted)\]\W*$)""")
_PLAIN_OPENING = re.compile(r"(?:always|never|from|we|i|our|my|the|an?|all|use|don't|do|in|for|when)\b(?![-./_])")


class Statement(NamedTuple):
    text: str
    type: str  # preference, decision or fact
    everywhere: bool = False  # the user said that it is for all their projects


def statements(prompt: str) -> list[Statement]:
    if dictation := _DICTATION.match(prompt):  # What follows is wanted, whatever it looks like.
        text = prompt[dictation.end() :].strip()
        return [Statement(text, "fact")] if 0 < len(text) <= MAX_DICTATED_CHARS else []
    if _OWN_OPENING.match(prompt):
        prompt = re.sub(r"\A([^\n]*[\w,]) ?\n(?=[a-z])", r"\1 ", prompt)  # A request that was wrapped is one line.
    clauses = (clause for sentence in sentences(prompt, _OWN_OPENING) for clause in _clauses(sentence))
    return list(dict.fromkeys(filter(None, map(_statement, clauses))))[:MAX_STATEMENTS]


def _clauses(sentence: str) -> list[str]:
    joint = _JOINED.search(unquoted(sentence))
    if not joint or _REQUEST.fullmatch(sentence[: joint.end()]):
        return [sentence]
    return [sentence[: joint.start()], sentence[joint.end() :]]


def _statement(clause: str) -> Statement | None:
    lead = _REQUEST.match(clause)
    assert lead  # Every part of it is optional.
    text = _TASK_AFTER.split(clause[lead.end() :])[0]
    if text.endswith("?") and "you" not in lead[0].lower():
        return None
    text = text.rstrip("?!: ")
    words = unquoted(text)
    type = next((type for type, form in _FORMS.items() if form.match(words)), "fact" if lead["asking"] else "")
    if lead["asking"]:
        lasts = not _POINTS_BACK.match(words)
    else:
        lasts = (
            bool(type) and len(text) <= MAX_SENTENCE_CHARS and not _PASSING.search(words) and "[private]" not in text
        )
    if not lasts:
        return None
    # Only a rule can close with its reach. In a fact, the same words may be part of what it says.
    everywhere = lead["everywhere"] or (type == "preference" and re.search(rf"(?i){_MY_PROJECTS}\W*$", words))
    return Statement(text[0].upper() + text[1:] if _PLAIN_OPENING.match(text) else text, type, bool(everywhere))
