"""Taking secrets out of text before it is written anywhere.

A pattern is tried only where its cue, a plain substring, occurs. So ordinary text costs a few quick scans and
compiles almost nothing. To stay linear, a pattern either gives up within a bounded distance or consumes what it read.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

REDACTED = "[redacted]"
PRIVATE = "[private]"


class Finding(NamedTuple):
    line: int
    kind: str


def redact(text: str, hidden: Iterable[str] = ()) -> str:
    """The text with `[private]` for what the user marked and `[redacted]` for each secret.

    `hidden` is what `private_spans` found in earlier texts.
    """
    # Secrets go first: a marker in the middle of one would hide its shape, and leave the rest.
    text = _without_secrets(text)
    for span in sorted(hidden, key=len, reverse=True):
        if span.strip() and span.split()[0].lower() in text.lower():
            text = _without_secrets(_recurrence(span).sub(lambda found: found["marker"] or PRIVATE, text))
    return text


def private_spans(text: str) -> list[str]:
    """What is marked private, in the pieces that could recur: its lines, and its words that are no plain words."""
    marked = [text[start:end] for start, end, kind in _secrets(text) if kind == "private text"]
    lines = [line.strip() for part in marked for line in _compiled(_PRIVATE_TAG).sub("\n", part).splitlines()]
    words = [word.strip(".!?") for line in lines for word in re.split(r"[\s=:,;\"'`()<>]+", line)]
    unusual = [word for word in words if len(word) >= 4 and re.search(r"[\d_@.-]|[a-z][A-Z]", word)]
    return [span for span in dict.fromkeys(lines + unusual) if len(span) >= 3 and re.search(r"\w", span)]


def without_credentials(command: str) -> str:
    """A shell command without any value that it passes as a credential, however harmless that value looks."""
    for pattern in _CREDENTIAL_ARGUMENTS:
        command = _compiled(rf"({pattern})(?![-$]|[\"']\$){_ARGUMENT}").sub(rf"\1{REDACTED}", command)
    return redact(command)


def _recurrence(span: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, span.split()))
    if len(span) < 6:  # A short one is also part of other words.
        words = rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])"
    return re.compile(rf"(?P<marker>\[private\]|\[redacted\])|{words}", re.IGNORECASE)


def _without_secrets(text: str) -> str:
    while secrets := sorted(_secrets(text)):  # A marker can lay bare a neighbour, so look again.
        pieces: list[str] = []
        done = 0
        for start, end, kind in secrets:
            if start >= done:
                pieces += text[done:start], PRIVATE if kind == "private text" else REDACTED
            done = max(done, end)
        text = "".join(pieces) + text[done:]
    return text


def find(text: str) -> Finding | None:
    """Where the first thing that `redact` would change is, and what it is. Never the secret itself."""
    first = min(_secrets(text), default=None)
    return Finding(text.count("\n", 0, first[0]) + 1, first[2]) if first else None


_Span = tuple[int, int]
_compiled: Callable[[str], re.Pattern[str]] = cache(partial(re.compile, flags=re.ASCII))


def _secrets(text: str) -> Iterator[tuple[int, int, str]]:
    folded = text.encode("ascii", "replace").decode().lower()  # Plain `lower` can change the length.
    for cue in (cue for screen, cues in _screens() if screen.search(folded) for cue in cues):
        at = folded.find(cue)
        while at >= 0:
            resume = at + 1
            for kind, locate in _RULES[cue].items():
                if span := locate(text, at):
                    yield *span, kind
                    resume = max(resume, span[1])
            at = folded.find(cue, resume)


@cache
def _screens() -> list[tuple[re.Pattern[str], list[str]]]:
    """Cues that share a rare character are ruled out by one scan for it, twice as fast as a search for each."""
    groups: dict[str, dict[str, str]] = {}
    for cue in _RULES:
        rare = next(char for char in "_zxjk:-wvyp" + cue if char in cue)
        groups.setdefault(rare, {})[cue] = f"{re.escape(cue.partition(rare)[2])}(?<={re.escape(cue)})"
    return [(re.compile(f"{rare}(?:{'|'.join(rests.values())})"), list(rests)) for rare, rests in groups.items()]


def _shape(pattern: str, back: int = 0) -> Callable[[str, int], _Span | None]:
    """A secret known by its form, which starts `back` characters before the cue. Group 1, if any, is the secret."""

    def locate(text: str, at: int) -> _Span | None:
        found = _compiled(pattern).match(text, max(at - back, 0))
        if found and found.lastindex:
            return None if _compiled(_PLACEHOLDER).match(found[1]) else found.span(1)
        return found.span() if found else None

    return locate


def _private(text: str, at: int) -> _Span | None:
    """A tag that is nearly right hides its text too, and one that is never closed hides all the rest."""
    start = text.rfind("<", max(at - 10, 0), at)
    opening = _compiled(_PRIVATE_TAG).match(text, start) if start >= 0 else None
    if not opening or opening["closes"] or text[start - 1 : start] == text[opening.end() : opening.end() + 1] == "`":
        return None
    depth = 0
    for tag in _compiled(_PRIVATE_TAG).finditer(text, start):
        depth += -1 if tag["closes"] else 1
        if not depth:
            return start, tag.end()
    return start, len(text)


def _key_block(text: str, at: int) -> _Span | None:
    quoted_alone = r"[\"'`](?![\s,+\"'\\]{0,80}(?:[\w+/]{20}|Proc-Type))"
    if not _compiled(rf"PRIVATE KEY(?: BLOCK)? ?-{{4,5}}+(?!{quoted_alone})").match(text, at):
        return None
    begin = _compiled(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,24}\Z").search(text, max(at - 40, 0), at)
    end = begin and _compiled(r"END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}").search(text, at)
    return (begin.start(), end.end() if end else len(text)) if begin else None


def _assignment(keyword: str, text: str, at: int) -> _Span | None:
    """The value given to a name that ends in `keyword`, if it is a literal and not code, prose or a placeholder."""
    word = _compiled(keyword).match(text, at)
    found = word and _compiled(_ASSIGNED).match(text, word.end())
    if not word or not found:
        return None
    backwards = _compiled(r"(?i) ipa\b|[\w.-]*").match(text[max(at - 60, 0) : at][::-1])  # "API key" has a space.
    name = (backwards[0][::-1] if backwards else "") + word[0]
    group = "quoted" if found["quote"] else "bare"
    sign, following = found["sign"], text[found.end() : found.end() + 1]
    if sign.strip() == "=" and following in ("", "\n") and _in_ini_section(text, at):
        sign = "="  # Elsewhere, spaces around it suggest code, where a bare word is a variable.
    if not _is_secret(name, sign, found[group], bool(found["quote"]), following):
        return None
    # Only its start was judged.
    whole = _compiled(_QUOTED_REST if found["quote"] else _BARE + "*(?<![.:])").match(text, found.end())
    return found.start(group), whole.end() if whole and len(found[group]) >= _JUDGED - 8 else found.end()


def _in_ini_section(text: str, at: int) -> bool:
    """Whether only settings, comments and blank lines lie between a `[section]` line and the name at `at`."""
    section = r'(?m)^\[[a-zA-Z][\w .:"-]{0,60}\]\n(?:(?:[\w.-]++(?: *+=.*+)?|[#;].*+)?\n)*+[\w.-]*+\Z'
    return bool(_compiled(section).search(text, max(at - 1000, 0), at))


def _is_secret(name: str, sign: str, value: str, quoted: bool, following: str) -> bool:
    named = _words(name)
    if len(value) < 4 or not _compiled(_SECRET_NAME).search(named) or _compiled(_PLACEHOLDER).match(value):
        return False
    if sign.isspace() and not name.startswith("--"):
        return sign == " " and name.isupper() and "_" in name and _is_random(value)  # Docker's ENV NAME value
    if not quoted and sign != ">" and _compiled(_CODE).match(value + following):
        dotted = following != "(" and not _compiled(r"[\w.]+[(\[]").match(value)
        return dotted and (_is_random(value) or (sign == "=" and bool(_compiled(r"[A-Za-z]\d+[a-z]{3}").match(value))))
    # Lexers, parsers and language models have tokens too.
    sure = not named.endswith("token") or name + sign == "TOKEN=" or bool(_compiled(_CREDENTIAL).search(named))
    if _is_random(value) or (len(value) >= (4 if sure else 8) and _is_mixed(value, named, quoted)):
        return True
    if sign.strip() in ("", "is") or _is_label(value, named):
        return False
    if quoted:
        return sure or (len(value) >= 16 and " " not in value and not _words(value).endswith("token"))
    if _compiled(r"[a-z]{16}|[A-Z]{16}").match(value):
        return True
    return sure and named != "pass" and following not in (",", ")", "}") and _is_setting(name, sign, value, following)


def _is_setting(name: str, sign: str, value: str, following: str) -> bool:
    """Whether unquoted words are laid out as in a shell or a config file, where they cannot be a variable."""
    if (sign == "=" and (name.isupper() or name[0] == "-")) or _compiled(r"(?=.{16})[a-z]+-[a-z]+-").match(value):
        return True
    alone = sign == "=" or (sign == ": " and following in ("", "\n"))
    return alone and bool(_compiled(r"[a-z]{6,}(?<!ed)(?<!ing)(?<!crypt)|(?:[A-Z][a-z]+){3,}(?<!Key)").fullmatch(value))


def _words(name: str) -> str:
    return " ".join(_compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+").findall(name)).lower()


def _is_random(value: str) -> bool:
    """Switches between letters and digits more often than a name does."""
    return len(value) >= 12 and " " not in value and len(_compiled(r"[A-Za-z]\d|\d[A-Za-z]").findall(value)) >= 4


def _is_mixed(value: str, named: str, quoted: bool) -> bool:
    """Holds digits or signs that a word or a variable would not."""
    if value.isdigit():
        return "pass" in named or "pwd" in named or len(value) >= 10
    if " " in value or (not quoted and _compiled(_VARIABLE).fullmatch(value)):
        return False
    plain = _compiled(f"{_TECHNICAL}|^[a-z0-9]+(?:\\.[a-z0-9]+){{2,}}$").sub("", value)
    return bool(_compiled(r"\d|[A-Za-z][!@#$%^&*+]").search(plain))


def _is_label(value: str, named: str) -> bool:
    """The name said again, a setting's dotted name, or a caption."""
    said = _words(value)
    if " " in value:
        return named.split()[-1] in said or value[0].isupper() or value[-1] in ".: "
    again = said in named or (named in said and (" " in named or (said.endswith(named) and "-" not in value)))
    return again or bool(_compiled(r"[\w-]+(?:[.:][\w-]+)+|--.*").fullmatch(value))


_PRIVATE_TAG = r"""(?i)<\s{0,4}(?P<closes>[/\\]\s{0,4})?private(?:\s{1,4}[\w-]{1,30}=[^<>\n]{1,100})?\s{0,4}/?>"""
_ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"';|&]+)"""
_CREDENTIAL_ARGUMENTS = (
    r"(?i:(?<!\S)--?[\w-]{0,30}(?:pass(?:word|wd|phrase)?|pwd|token|secret|key|auth|credentials?|cookie|otp)[= ])",
    r"\b(?:[A-Z0-9_]{0,40}(?:PASSWORD|PASSWD|TOKEN|SECRET)[A-Z0-9_]{0,40}|[A-Z0-9_]{1,40}_(?:PASS|PWD|KEY|PAT|AUTH))=",
    r"\b(?:sshpass|login|twine|mongo(?:sh|dump|restore)?)\b[^\n|;&]{0,200}? -p ?",
    r"\b(?:mysql|mariadb)[^\n|;&]{0,200}? -p",
    r"\b(?:redis-cli|http)\b[^\n|;&]{0,200}? -a ",
    r"\bcurl\b[^\n|;&]{0,200}? (?:-u|--user|-b)[ =]",
    r"""(?:-H|--header) (?=["']?(?i:[\w-]{0,30}(?:authorization|cookie|key|token|secret)):[^$\n]{0,200}?["'])""",
)
_JUDGED = 80  # characters of a value
_ESCAPED = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})"  # A JSON or URL escape ends a word too.
_EDGE = rf"(?:(?<![A-Za-z0-9])|{_ESCAPED})"
_BARE = r"""(?:[^\s"'`,;&<>)}\\\u2014\u3000-\u9fff\uff00-\uffef]|[&,;)](?![\w.-]{1,40}[=:(])(?=\w))"""
_QUOTED_REST = r"""(?:[^"'`\n\\]|\\[^"'\n])*+"""
_ASSIGNED = rf"""(?x)
    (?:\\{{0,3}}["']\]?|\*\*|`)?
    (?P<sign>(?::\ ?(?:str|string|String)\ )?[ \t]{{0,24}}(?::=|=>|=(?![=~])|:(?!:)(?:\*\*(?=\ ))?)[ \t]{{0,24}}
        | \ is:?\ | \ | >(?=[^<\s]{{1,256}}</) | </name>\s{{0,24}}<value> )
    (?: [bru]?(?P<quote>\\{{0,3}}["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){{1,{_JUDGED}}}+)
      | (?P<bare>{_BARE}{{1,{_JUDGED}}}(?<![.:])) )"""
_SECRET_NAME = r"""(?x)(?:passw(?:or)?d|pass\ ?phrase|secret|token|apikey|secretkey|^pass|(?<!old\ )\bpwd
    |(?:db|database|mysql|pg|redis|smtp|mail|admin|user|root|auth|ftp|store|key|proxy)\ ?pass
    |(?:api|secret|access|private|account|auth|encryption|signing|master|license|app|client)\ key(?:\ base)?)$"""
_CREDENTIAL = r"api|auth|access|refresh|secret|bearer|session|bot|deploy|admin|git|\b(?:gh|hf|ci|npm|slack|vault)\b"
_PLACEHOLDER = r"""(?x)
    \$[{(] | \$[A-Za-z_]+\d?\b | \$\d$ | %[(\w]\w*[%)] | %s | [{<(] | \#\{ | [A-Z]+(?:_[A-Z]+)+$  # a variable
    | \[[A-Za-z_ ]*(?:\]|…|$) | .*?(?:\[redacted\]|\[private\]|\.\.\.|…|\*\*\*|\{\w*\}(?!\d)|\$\{)  # left out already
    | [\W_]*$ | [\ ,)+] | \[.*\][*+\\]  # the gap between two strings, or a pattern
    | ~?\.{0,2}/[a-z_.][a-z_.-]*(?:/|$) | [a-z]+:// | arn:  # where it is kept
    | (?i: (?:\w+[-_])?x{3,}(?:[-_]x+)*$ | .*?\byour[-_\ ] | .*[-_]here$
        | (?:my|the|some|test|fake|dummy|example|sample|new|old)?[-_]?
          (?:pass(?:word|wd)?|pwd|secret|token|(?:api[-_]?)?key)$
        | (?:none|null|true|false|undefined|string|bytes|bool(?:ean)?|number|object|required|optional|empty|unset|hidden
            |test|redacted|masked|change[-_]?me|example|placeholder|dummy|todo|value|write|read|inherit|default|missing
            |invalid|expired|incorrect|unknown|enabled|disabled|credentials?)$ )"""
_CODE = r"[-*&!@:]{0,2}[A-Za-z_$][\w$]*(?:[(\[<]|\??\.[A-Za-z_]|::|->)|[\[*&@!|]"
_VARIABLE = r"(?i:\w*(?:password|passwd|token|key|secret)_?\d)|\w+[a-z](?:Key|Token|Secret)[A-Za-z]*"
_TECHNICAL = (
    r"(?i:(?:base|sha-?|md|utf-?|u?int|float|oauth|aes-?|argon|pbkdf|bytes|(?<![a-z])(?:[biufxsv]|[ehpr]s|ec))"
    r"(?:8|16|32|64|128|256|512|509|[1-5]))(?:url)?(?![a-z\d])|^\d+-[a-z]+$"
)
_OPAQUE = r"[^\W_]{20}|(?=[\w-]{0,40}?\d[A-Za-z])[\w-]{30}"
_LOGIN = r"[^\s:/@\"'`]{0,128}:"

_RULES: dict[str, dict[str, Callable[[str, int], _Span | None]]] = {
    "private": {"private text": _private, "private key": _key_block},
    "sk-": {"API key": _shape(rf"{_EDGE}sk-(?:(?:ant|proj|svcacct|admin|or)-(?!your)[\w-]{{16}}|{_OPAQUE})[\w-]*")},
    "k_": {"Stripe key": _shape(r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}", 1)},
    "whsec_": {"Stripe key": _shape(r"whsec_[A-Za-z0-9+/=]{20,}")},
    "aiza": {"Google key": _shape(r"AIza[\w-]{30,}")},
    "gocspx-": {"Google key": _shape(r"GOCSPX-[\w-]{20,}")},
    "ya29.": {"Google token": _shape(r"ya29\.[\w.-]{20,}")},
    "akia": {"AWS key": _shape(r"AKIA[A-Z0-9]{16,}")},
    "asia": {"AWS key": _shape(_EDGE + r"ASIA[A-Z0-9]{16}\b")},
    **{f"gh{kind}_": {"GitHub token": _shape(r"gh[pousr]_[A-Za-z0-9]{20,}")} for kind in "pousr"},
    "_pat_": {"GitHub token": _shape(r"github_pat_\w{20,}", 6)},
    **{f"gl{kind}-": {"GitLab token": _shape(r"gl[a-z]+-[\w-]{16,}(?:\.[\w-]+)*")} for kind in ("pat", "dt", "rt")},
    "npm_": {"npm token": _shape(r"npm_[A-Za-z0-9]{30,}")},
    "hf_": {"Hugging Face token": _shape(_EDGE + r"hf_[A-Za-z0-9]{30,}")},
    "xox": {"Slack token": _shape(r"xox[a-z]-(?!your)[A-Za-z0-9-]{10,}")},
    "xapp-": {"Slack token": _shape(r"xapp-\d-[A-Za-z0-9-]{10,}")},
    "eyj": {"JWT": _shape(rf"(?:(?<![\w-])|{_ESCAPED})eyJ[\w-]{{8,}}+\.[\w-]{{2,}}+\.[\w-]*+(?:\.[\w-]{{16,}}+)*")},
    "bearer ": {"bearer token": _shape(r"(?i:bearer) {1,8}(?=[\w.~+/-]{0,40}\d|[\w~+/]{20})([\w.~+/-]{12,}=*)")},
    "authorization": {
        "authorization header": _shape(r"(?i)authorization[\\\"'\]]{0,4} ?[:=,] ?[\\\"']{0,4}(?:bearer|basic|token) "
                                       r"(?!(?-i:[A-Z]?[a-z]{1,14})\b(?![-.~+/=]\w))([\w.~+/-]{6,}=*)"),
    },
    "://": {
        "password in a URL": _shape(rf"://{_LOGIN}(?!\d+[/?,;]|\[?\w*://|/)([^\s\"'`,]{{1,256}})@(?=[\w\[$])"),
        "token in a URL": _shape(r"://(?=[a-zA-Z_-]{0,40}\d)([\w-]{24,256}+)@"),
        "Slack webhook": _shape(r"://hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    },
    "curl ": {"password": _shape(rf"curl [^\n|;]{{0,200}}?(?<= )(?:-u ?|--user[ =])[\"']?{_LOGIN}([^\s\"'`]+)")},
    "mysql": {"password": _shape(r"mysql\w{0,20} [^\n|;]{0,200}?(?<= )-p[\"']?(?!assword)([^\s\"'`]{4,})")},
    "pass": {"password": partial(_assignment, "(?i)pass(?:w(?:or)?d|[-_]?phrase)?")},
    "pwd": {"password": partial(_assignment, "(?i)pwd")},
    "secret": {"secret": partial(_assignment, "(?i)secret")},
    "token": {"token": partial(_assignment, "(?i)token")},
    "key": {"API key": partial(_assignment, "(?i)key(?:_base)?")},
}  # fmt: skip
