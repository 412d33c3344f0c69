"""The English that marks a sentence as lasting, or as only for the moment."""

import re
from collections.abc import Callable
from typing import NamedTuple

from gitmem.learn.choices import names_a_tool


def _cue(pattern: str) -> re.Pattern[str]:
    """A pattern in which a space is a space, a line break is nothing, and case is ignored."""
    return re.compile(re.sub(r"\n *", "", pattern), re.IGNORECASE)


# Before the statement.
FILLER = _cue(r"""(?:(?:ok(?:ay)?|also|and|but|so|oh|hey|btw|by the way|please|pls|actually|well|thanks|great|yes|yeah
    |no+(?=[,.!:]| -| no| use| we| don)|nope|(?:that's |that is )?wrong|damn(?: it)?|dammit|ffs|come on
    |ugh|argh|again|seriously|fyi|just|note(?=:)|important|reminder|correction
    |one more thing|p\.?s|for the (?:last|\w+th) time|(?:i want|i need|i'd like) you to
    |(?:can|could|would) you(?= (?:please )?(?:remember|always|never|stop))
    |(?:make sure(?: to| you)?|you (?:should|must))(?= always| never)
    |how many times (?:do|must|have) i (?:have to |need to )?(?:tell you|told you|say (?:it|this))(?: to)?
    |i(?:'ve| have)? (?:already |just )?(?:told you|said)(?: already| before)?(?: to)?)\b[\s,.!:;—-]*)*""")
REBUKE = _cue(r"\b(?:no+|nope|wrong|ugh|argh|again|seriously|told you|said|times?|correction)\b")
POLITE_QUESTION = _cue(r"(?:can|could|would) you|how many times")
CLAUSE = _cue(r"""(?:,| -| —|;)(?: and| but)? (?=(?:please )?(?:remember that|from now on|going forward)\b.)
    | and (?=(?:please )?remember that (?:we|i|our|my) )""")

# Asking us to remember.
REQUEST = _cue(r"""(?P<verb>(?:always )?remember|memori[sz]e|(?:don't|do not|never) forget|(?:keep|bear) in mind
    |save (?:this |that )?(?:to|in) memory
    |make a note|(?:note )?for (?:future reference|next time|the future|the record)|note to self)
    (?P<joint>(?: this| that| the following)?(?: for (?:later|next time|the future))? ?[:,—]| -| that\b| to\b
    | (?=(?:we|i|our|my|the|always|never|in|all|not to|(?!me )\S+ (?:is|are))\b))\s*(?:that )?""")
REMEMBER_THAT = _cue(r"(?:please )?remember (?:that|this)(?:,? please| for (?:later|next time))?[.!]*")
DICTATION = _cue(r"\s*(?:please )?(?:remember|memori[sz]e)(?: this| that| the following)?:[ \t]*\n")
REMINISCENCE = _cue(r"(?:the )?(?:\w+ ){1,2}(?:we|i|you|where|from (?:yesterday|earlier|last))\b")
HAS_VERB = _cue(r"""\S (?:is|are|was|has|have|must|should|can(?:not|'t)?|only|do(?:es)?n't|need|use|live|run|go|always
    |never|\w+[^s\W]s) \S""")

# How far it reaches.
FROM_NOW_ON = _cue(r"\b(?:from now on|from here on|going forward|^in (?:the )?future|^as a rule|^in general)\b")
EVERYWHERE = _cue(r"""\b(?:(?:in|for|across|on) (?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repos?|repositor\w+)
    |(?:whatever|regardless of|no matter) (?:the |which )?project)\b""")
PROJECT = _cue(r"\b(?:in|for|on|across) (?:this|our) (?:project|repo|repository|codebase|monorepo|team)\b")
HABITUAL = _cue(r"\b(?:always|never|ever|again|any ?more|every\w*|each|whenever|(?:after|before) \w+ing|in tests)\b")
PASSING = _cue(r"""\b(?:for now|right now|today|tonight|tomorrow|yesterday|this (?:time|once|morning|afternoon|week)|yet
    |(?:at|for) the moment|temporarily|in \w+ minutes|(?<!or )later|before you (?:finish|stop)|maybe|might
    |when you(?:'re| are) (?:done|finished)|perhaps|not sure
    |(?:for|in|on) (?:this|that|these) (?:pr|fix|task|one|change|case|session|bug|commit|function|file))\b""")
POINTING = _cue(r"""\b(?:(?:this|these|those)\b(?! (?:project|repo\w*|codebase|monorepo|team|library|app|service))
    |that(?: one|\W*$)|the (?:first|second|third|last|other|former|latter|previous)\b|option \w\b|line \d|above\W*$)
    |^(?:[\w']+ ){1,3}(?:it(?! when)|them)\b|^(?:[\w']+ ){4}(?:it|them)\W*$|\bprefer (?:[ab\d]|yours|mine)\W*$
    |\b(?:do that|your (?:plan|approach|suggestion|proposal|idea))\b|\b(?:decided|agreed) (?:not )?to\W*$""")
_CRAFT = _cue(r"""\b(?:commit|push|branch|tests?\b|lint|comment|docstring|import|dependenc|type (?:hint|annot)|emoji
    |semicolon|quotes|indent|naming|exports?\b|mock|migration|changelog|apologi|summar|repl(?:y|ies)|answers|functions
    |classes|components|variable|style|spelling|returns|logging|pull request|prs\b|inheritance|files\b|generated)""")

# Around it.
TASK = _cue(r"(?:write|implement|add|create|build|make|generate|draft|design) (?:an?|the|me|some) ")
REASON = _cue(r"(?:because|otherwise|that's because|it(?:'s| is| \w+s)|they(?:'re| are))\b")
AND_THEN = _cue(r""",? (?:so|and) (?:now |please |can you |go ahead)
    |, (?:can|could|would) you | and i (?:need|want) (?:help|you)\b
    |, (?:so|and then|then) (?:fix|convert|update|change|switch|redo)\b""")
AND_A_QUESTION = _cue(r"(?: -| —|;|, so) (?:why|what|how|where|which|can|could|is|does) [^?]{1,200}\?\W*$")

# A verb in the imperative: "never push", but not "never pushes", "never seen" or "never mind".
_VERB = r"""(?!(?:mind|the|an?|on|in|at|to|been|seen|got|had|was|heard|thought|said|knew|saw|did|done|made|gonna|again
    |before|true|false|null|empty|same|good|happy|fun|t?here|it|i|we|you|ever|this|that|my|our|is|\w+[^sua\W]s
    |\w{2,}[^e\W]ed|\w{3,}ing)\b)[a-z]+(?:-[a-z]+)?,? \S"""
_NAME = r"(?!(?:an?|the|it|this|that|my|your|one|more|less)\b)[a-z_@][\w@./+#-]*(?: [a-z]+)?"
_PERSONAL = r"""(?:(?:full |first |preferred )?name|time ?zone|editor|ide|shell|terminal|os|operating system|laptop
    |pronouns|e-?mail(?: address)?|(?:github|gitlab) (?:username|handle|user|login)|native language
    |(?:favou?rite|preferred) \w+(?: \w+)?)"""
_SETTING = r"""(?:\w+ ){0,2}(?:url|host|domain|server|port|region|cluster|bucket|registry|database|db|ci|stack|framework
    |orm|package manager|linter|formatter|runner|(?:default|main|release) branch|version|licen[cs]e|convention|policy
    |tracker|provider|username|namespace|directory|folder|target|language|profile|command|team|company|role)"""
_NO_COMPLAINT = r"""(?!(?:\w+ly |still |now |so |too |very )?(?:not|broken|down|up|slow|red|green|wrong|full|empty|dead
    |stuck|out|off|fine|ok|old|flaky|un\w+|a mess|behind|gone|\w+ing|\w+ed)\b(?![./-]\w))"""

ABOUT_ME = _cue(rf"my {_PERSONAL} (?:is|are) ")
ORDER = _cue(rf"let's |we (?!will(?! use)|can|could)|you (?:should|must) |i want |all |don't |{_VERB}")
CORRECTION = _cue(r"(?:don't|do not|not to|use|no) ")


def sounds_lasting(text: str) -> bool:
    """About tools, habits or the craft, and so more than an order for the task in hand."""
    return sounds_standing(text) or bool(_CRAFT.search(text))


def sounds_standing(text: str) -> bool:
    return bool(names_a_tool(text) or PROJECT.search(text) or HABITUAL.search(text))


class Form(NamedTuple):
    type: str
    explicit: bool
    opening: re.Pattern[str]
    holds: Callable[[str], object]  # what else the sentence must show


def _said(type: str, opening: str) -> Form:
    return Form(type, True, _cue(opening), bool)


def _implied(type: str, opening: str, holds: Callable[[str], object] = bool) -> Form:
    return Form(type, False, _cue(opening), holds)


FORMS = (
    _said("preference", rf"(?:always|never(?:,? ever)?|(?:don't|do not) ever) {_VERB}"),
    _said("preference", r"(?:i|we) (?:\w+ly |always |much |do )?prefer (?!the |if |you )\S|my preference is "),
    _said("preference", r"i (?:always|never) (?:want|use|write|like) "),
    _said("preference", r"(?:whenever|every time|any ?time) you (?!need|want)[^,]+, (?!(?:it|the|i|you|we|there)\b)\w"),
    _said("preference", r"""(?:the|our) (?:convention|rule|policy|standard) (?:here )?is (?!simple|clear|easy|wrong
        |broken)"""),
    _said("preference", r"""we (?:always|never) (?:use|run|write|store|commit|push|merge|deploy|squash|rebase|put|keep
        |name|mock|pin|release|test|log|edit|import|allow|require|expose|ship) """),
    _said("decision", r"""decision: |(?:we|i|the team)(?:'ve| have| has)? (?:\w+ly |all )?(?:decided|agreed|settled
        |standardi[sz]ed) (?!to (?:look|wait|try|skip|leave|talk|meet|revisit|check|take|ask|give|do)\b)\S+ \S"""),
    _implied("decision", r"""we(?:'ve| have|'re| are)? (?:chose|chosen|picked|(?:going|went|sticking) with|adopted
        |(?:switched|moved|migrated) (?:from \S+ (?:\S+ )?)?to) (?!the |an? )"""),
    _implied("decision", r"let's (?:go with|use|switch to) \S+ for ", names_a_tool),
    _implied("fact", rf"(?:we|i) (?:only |now |don't |do not |no longer )?use {_NAME}"),
    _implied("fact", rf"(?:this|our) (?:project|repo|codebase|team) (?:now )?uses {_NAME}"),
    _implied("fact", rf"(?:my|our) (?:{_PERSONAL}|{_SETTING}) (?:is|are) {_NO_COMPLAINT}\S"),
    _implied("preference", r"i(?:'d| would) (?:much )?(?:prefer|rather) ", HABITUAL.search),
    _implied("preference", r"i(?:'d| would) (?:much )?(?:prefer|rather) (?!you |to |we )", sounds_lasting),
    _implied("preference", r"i (?:really )?(?:like|love|hate|dislike|don't like|can't stand) (?!the |how |what )",
             sounds_lasting),
    _implied("preference", rf"use {_NAME}(?: (?:for|in) [\w ]+)?,? (?:not|instead of|rather than|never) {_NAME}",
             lambda text: sounds_lasting(text) or len(text.split()) == 4),
    _implied("preference", r"use \S+(?: (?:for|to) \w+(?: \w+)?| instead)?\W*$|(?:don't|do not) use ", names_a_tool),
    _implied("preference", rf"stop using {_NAME}|(?:don't|do not) use \S+(?: for \w+)?, use "),
    _implied("preference", r"(?:stop|quit) (?!running|doing|working|trying)\w+ing\b", sounds_lasting),
    _implied("preference", r"(?:don't|do not|use|avoid|prefer) ", PROJECT.search),
    _implied("preference", r"(?:don't|do not) .*(?:ever again|any ?more)\W*$"),
)  # fmt: skip
