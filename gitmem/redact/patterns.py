"""What the rules share."""

import re
from collections.abc import Callable
from functools import cache, partial

REDACTED = "[redacted]"
PRIVATE = "[private]"

Span = tuple[int, int]
Rule = Callable[[str, int], Span | None]  # given a text, and where in it the rule's cue is

# Compiled when first needed, since most hooks need none of the patterns.
compiled: Callable[[str], re.Pattern[str]] = cache(partial(re.compile, flags=re.ASCII))

PLACEHOLDER = r"""(?x)
    \$[{(] | \$[A-Za-z_]+\d?\b | \$\d$ | %[(\w]\w*[%)] | %s | [{<(] | \#\{ | [A-Z]+(?:_[A-Z]+)+$  # a variable
    | \[[A-Za-z_ ]*(?:\]|…|$) | .*?(?:\[redacted\]|\[private\]|\.\.\.|…|\*\*\*|\{\w*\}(?!\d)|\$\{)  # left out already
    | [a-z]{2,10}_$  # only the prefix of a token
    | [\W_]*$ | [\ ,)+] | \[.*\][*+\\]  # the gap between two strings, or a pattern
    | ~?\.{0,2}/[a-z_.][a-z_.-]*(?:/|$) | [a-z]+:// | arn:  # where it is kept
    | (?i: (?:\w+[-_])?x{3,}(?:[-_]x+)*$ | .*?\byour[-_\ ] | .*[-_]here$
        | (?:my|the|some|test|fake|dummy|example|sample|new|old)?[-_]?
          (?:pass(?:word|wd)?|pwd|secret|token|(?:api[-_]?)?key)$
        | (?:none|null|true|false|undefined|string|bytes|bool(?:ean)?|number|object|required|optional|empty|unset|hidden
            |test|redacted|masked|change[-_]?me|example|placeholder|dummy|todo|value|write|read|inherit|default|missing
            |invalid|expired|incorrect|unknown|enabled|disabled|credentials?)$ )"""
