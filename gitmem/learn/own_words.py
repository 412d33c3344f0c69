"""Telling what the user typed from what they pasted. In doubt, text counts as pasted."""

import re
from collections.abc import Iterator

MAX_PROMPT_CHARS = 20_000  # nothing after this is read
MAX_TYPED_CHARS = 700  # more prose than this in one prompt was probably pasted

# Blocks whose end is marked, so that the user's words can resume after them. An unclosed one runs to the end.
_BLOCK = re.compile(
    r"(```|~~~|\"\"\").*?(?:\1|\Z)|^[ \t]*<([a-z][\w-]{0,40})(?: [^>\n]{0,200})?>.*?(?:</\2>|\Z)|(?:^>[^\n]*\n?)+",
    re.DOTALL | re.MULTILINE,
)
_GAP = "\0"
_MACHINE_LINE = re.compile(
    r"""(?mx) ^(?:\t|\ \ +\S) | ^\ ?(?:\#|//|/\*|\$\ |[\[{|]|--|\+\+\+|@@|==|\*\*\w|h\d\.\ )
    | [{};]\ ?$ | \d\d:\d\d:\d\d | \b(?:ERROR|ERR!|WARN(?:ING)?|INFO|DEBUG|FATAL|Traceback)\b | \w(?:Error|Exception):
    | ^\S+:\d+ | ^[\w.]+\ =\ | \{(?:code|noformat|quote)"""
)
_QUOTATION = re.compile(r"`[^`\n]*`|\"[^\"]{0,600}\"|“[^”]{0,600}”|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){0,300}'(?!\w)")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)(?<![.!?])[.!?]++(?=\s|$)|\n")
_BULLET = re.compile(r"^ {0,3}(?:[-*•]|\d{1,2}[.)]) +", re.MULTILINE)
_LABEL = re.compile(r":(?:\s|$)")
# What people put before a colon when their own words follow it.
_OWN_LABEL = re.compile(
    r"""(?ix) \b(?:remember|forget|mind|reference|next\ time|now\ on|going\ forward|future|rules?|conventions?|prefer\w*
    |decided|decision|agreed|always|never|reminder|things?|fyi|btw|also|again|time|told\ you|tell\ you|correction|no|ps
    |important|general)\b | ^note$ | ^save\b.*\bmemory$"""
)
_HANDOVER = re.compile(
    r"""(?ix) \b(?:says?|said|wrote|writes|reads|according\ to|pasted?|pasting|forwarded|quote|below|following)\b
    | \bhere(?:'s|\ is|\ are)\b | ^you\ are\b | ^act\ as\b | ^(?:hi|hello|dear)\ (?:team|all|folks|everyone)\b
    | \b(?:summari[sz]e|translate|proofread|rephrase|reword)\b
    | \b(?:this|the|that|an?)\ (?:\w+\ )?(?:issue|ticket|log|e-?mail|message|thread|report|text|article|output)\W*$"""
)
_PERSON = re.compile(r"(?i)\b(?:I|you|we) (?:\w+ )?(?:said|say|wrote)\b")
_ASKING = re.compile(r"(?i)(?:(?:also|and|please|ok),? )*remember\b.*")
_AFTERTHOUGHT = re.compile(r"(?i)(?:also|and|btw|by the way|oh,? and|p\.?s)\W+(?:please )?(?:remember|from now on)\b")


def own_sentences(prompt: str) -> list[str]:
    """The sentences that the user wrote, as far as layout and wording show."""
    text = _BLOCK.sub(f"\n{_GAP}\n", prompt[:MAX_PROMPT_CHARS].replace(_GAP, "").replace("’", "'")).strip()
    found = [sentence for stretch in text.split(_GAP) for sentence in _before_paste(stretch.strip("\n"))]
    if len(text) > MAX_TYPED_CHARS or len(prompt) > MAX_PROMPT_CHARS:
        found = found[:1]
    last = text.rpartition("\n")[2]
    afterthought = _before_paste(last) if _AFTERTHOUGHT.match(last) and len(prompt) <= MAX_PROMPT_CHARS else ()
    return list(dict.fromkeys([*found, *afterthought]))


def sentences(text: str) -> Iterator[str]:
    """Split at line ends and full stops, but never inside a quotation."""
    start = 0
    for end in _SENTENCE_END.finditer(unquoted(text) + "\n"):
        if sentence := text[start : end.end()].strip():
            yield sentence
        start = end.end()


def unquoted(text: str) -> str:
    """The same length of text, with each quotation blanked into one word."""
    return _QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), text)


def _before_paste(text: str) -> Iterator[str]:
    """Nothing marks where a bare paste ends, so it takes the rest."""
    text = _BULLET.sub("", text[: MAX_TYPED_CHARS * 2])
    asked = _ASKING.match(text)  # That line is the user's, whatever code or time of day it goes on to name.
    if machine := _MACHINE_LINE.search(unquoted(text), asked.end() if asked else 0):
        text = text[: text.rfind("\n", 0, machine.start()) + 1]
    for sentence in sentences(text):
        label, *labelled = _LABEL.split(unquoted(sentence), maxsplit=1)
        if labelled and not _OWN_LABEL.search(label):
            return
        yield sentence
        if _HANDOVER.search(_PERSON.sub("", label)) and not (labelled and label.lower().startswith("here")):
            return
