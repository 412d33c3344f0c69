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
_QUOTATION = re.compile(r"`[^`\n]*`|\"[^\"]{0,600}\"|“[^”]{0,600}”|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){0,300}'(?!\w)")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)(?<![.!?])[.!?]++(?=\s|$)|\n")
_BULLET = re.compile(r"^ {0,3}(?:[-*•]|\d{1,2}[.)]) +", re.MULTILINE)
# A label, a heading, a line of code or of a log, or words that hand over to someone else's text.
_SIGN_OF_PASTING = re.compile(
    r"""(?x) :(?:\s|$) | ^[#{\[|$] | [{};]$ | \d\d:\d\d:\d\d | \b(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|Traceback)\b
    | (?i: \b(?:says|wrote|pasted?|below|following|summari[sz]e|translate|proofread)\b | \bhere(?:'s|\ is|\ are)\b
         | \b(?:this|the)\ (?:issue|ticket|log|e-?mail|message|thread|report|text|article|output)\W*$ )"""
)


def sentences(prompt: str, is_own: re.Pattern[str] | None = None) -> list[str]:
    """The user's sentences. One that opens as `is_own` does is theirs, whatever code or label it goes on to hold."""
    stretches = _BLOCK.sub("\0", prompt[:MAX_PROMPT_CHARS].replace("’", "'")).split("\0")
    found = [sentence for stretch in stretches for sentence in _before_paste(stretch, is_own)]
    return found if sum(map(len, stretches)) <= MAX_TYPED_CHARS else found[:1]


def unquoted(text: str) -> str:
    """The same length of text, with each quotation blanked into one word."""
    return _QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), text)


def _before_paste(text: str, is_own: re.Pattern[str] | None) -> Iterator[str]:
    """Nothing marks where a bare paste ends, so it takes the rest."""
    text, start = _BULLET.sub("", text[: MAX_TYPED_CHARS * 2]), 0
    for end in _SENTENCE_END.finditer(unquoted(text) + "\n"):
        sentence, start = text[start : end.end()].strip(), end.end()
        if _SIGN_OF_PASTING.search(unquoted(sentence)) and not (is_own and is_own.match(sentence)):
            return
        if sentence:
            yield sentence
