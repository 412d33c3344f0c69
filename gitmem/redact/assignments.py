"""Secrets that are known by the name that they are given, such as `DB_PASSWORD=…`."""

import re
from functools import partial

from gitmem.redact.patterns import PLACEHOLDER, Rule, Span, compiled


def _assignment(keyword: str, text: str, at: int) -> Span | None:
    """The value given to a name that holds `keyword`, if it is a literal and not code, prose or a placeholder."""
    word = compiled(rf"(?i:{keyword})(?P<suffix>{_SUFFIX})").match(text, at)
    sign = word and compiled(_SIGN).match(text, word.end())
    if not word or not sign or (sign["sign"] == " " and _is_prose(text, at)):
        return None
    backwards = compiled(r"(?i) ipa\b|[\w.-]*").match(text[max(at - 60, 0) : at][::-1])  # "API key" has a space.
    start = at - (backwards.end() if backwards else 0)
    name, before = text[start : word.start("suffix")], text[max(start - 12, 0) : start]
    if name in ("key", "Key") or not _is_assignment(name, sign["sign"], before):
        return None
    suffix = _words(word["suffix"])
    if compiled(_SECRET_NAME).search(_words(name)) and (not suffix or compiled(_VARIANT).fullmatch(suffix)):
        literal = _literal(name, sign, text, at)
        generated = _generated_password(name, sign, text, before[-1:])
        return max(filter(None, (literal, generated)), key=lambda span: span[1], default=None)
    return _opaque_value(name, suffix, sign, text)


def _is_prose(text: str, at: int) -> bool:
    """Most cues are a plain word in a sentence."""
    return text[at - 1 : at] in ("", " ", "\n") and text[at + 1].islower()


def _is_assignment(name: str, sign: str, before: str) -> bool:
    """A test report says `--- PASS: TestCart`, `All tests pass: …` and `test_empty_password: …`."""
    if sign.strip() == ",":
        return bool(compiled(r"""[a-z]\(["']$""").search(before))
    if ":" not in sign:
        return True
    if name.lower() == "pass":
        return name != "PASS" and not compiled(r"[A-Za-z-] $").search(before)
    return not compiled(r"[Tt]est(?:_[a-z]+_|[A-Z][a-z]+[A-Z])").match(name)


def _literal(name: str, given: re.Match[str], text: str, at: int) -> Span | None:
    if not (found := compiled(_VALUE).match(text, given.end())):
        return None
    group = "quoted" if found["quote"] else "bare"
    sign, following = given["sign"], text[found.end() : found.end() + 1]
    if "value" in sign:
        sign = ": "
    if sign.strip() == "=" and following in ("", "\n") and _in_ini_section(text, at):
        sign = "="  # Elsewhere, spaces around it suggest code, where a bare word is a variable.
    if not _is_secret(name, sign, found[group], bool(found["quote"]), following):
        return None
    # Only its start was judged.
    whole = compiled(_QUOTED_REST if found["quote"] else _BARE + "*(?<![.:])").match(text, found.end())
    return found.start(group), whole.end() if whole and len(found[group]) >= _JUDGED - 8 else found.end()


def _generated_password(name: str, given: re.Match[str], text: str, opener: str) -> Span | None:
    """A generator's password may hold any sign, so its parts can look like code, a variable or the value's end."""
    sign = given["sign"]
    if sign.strip() in ("", ">") or not compiled(r"(?i)pass|pw|secret").search(name):
        return None
    if not (found := compiled(_ANY_SIGNS).match(text, given.end())):
        return None
    group = "quoted" if found["quote"] else "bare"
    value = found[group]
    if not found["quote"]:
        value = value.partition(opener)[0] if opener and opener in "\"'`" else value
        value = compiled(_NEXT_SETTING).split(value)[0].rstrip("\"'`\\,;.)}")
    if len(value) < 6 or compiled(_REFERENCE).search(value[:_JUDGED]):
        return None
    in_shell = sign == "=" and name.isupper() and _words(name) != "pwd"
    if in_shell and not compiled(_CALL).match(value):
        is_password = _is_noise(value) or (compiled(r"\d").search(value) and not compiled(PLACEHOLDER).match(value))
    else:
        is_password = len(value) >= 8 and _is_noise(value) and not compiled(_CALL).match(value)
    return (found.start(group), found.start(group) + len(value)) if is_password else None


def _opaque_value(name: str, suffix: str, given: re.Match[str], text: str) -> Span | None:
    """Under a doubtful name, such as `STRIPE_KEY` or `TOKEN_FOR_CI`, the value itself must look like a secret."""
    named = _words(name)
    if compiled(_ABOUT_A_SECRET).search(f"{named} {suffix}") or given["sign"].strip() in ("", "is"):
        return None
    is_variable = name.isupper() and "_" in name and compiled(r" (?:key|pat|pass|pw)$").search(named)
    if not (is_variable or compiled(_SECRET_NAME).search(named) or compiled(_VENDOR_KEY).search(named)):
        return None
    if name.isupper() and (password := _generated_password(name, given, text, "")):
        return password if _is_noise(text[password[0] : password[1]]) else None
    found = compiled(r"""\\{0,3}["'`]?([A-Za-z0-9][\w+/~-]{15,4096}={0,2})(?![\w.(\[]\w)""").match(text, given.end())
    return found.span(1) if found and _is_noise(found[1]) else None


def _is_noise(value: str) -> bool:
    """Falls into many short pieces, where code and prose fall into words."""
    value = value[:_JUDGED]
    pieces = compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+").findall(compiled(_TECHNICAL).sub("word", value))
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 3 and compiled(_WORD).fullmatch(piece))
    if compiled(r"[a-z]+(?:[-_.][a-z]+)+").fullmatch(value):
        return False
    return len(pieces) >= 3 and in_words < 0.6 * sum(map(len, pieces)) and not "".join(pieces).isdigit()


def _in_ini_section(text: str, at: int) -> bool:
    """Whether only settings, comments and blank lines lie between a `[section]` line and the name at `at`."""
    section = r'(?m)^\[[a-zA-Z][\w .:"-]{0,60}\]\n(?:(?:[\w.-]++(?: *+=.*+)?|[#;].*+)?\n)*+[\w.-]*+\Z'
    return bool(compiled(section).search(text, max(at - 1000, 0), at))


def _is_secret(name: str, sign: str, value: str, quoted: bool, following: str) -> bool:
    named = _words(name)
    if len(value) < 4 or not compiled(_SECRET_NAME).search(named) or compiled(PLACEHOLDER).match(value):
        return False
    if sign.isspace() and not name.startswith("--"):
        if quoted and name == "PASSWORD":  # SQL
            return " " not in value
        return sign == " " and _is_set_to(name, value)
    if ":" in sign and compiled(_TYPE).fullmatch(value):
        return False
    if not quoted and sign != ">" and compiled(_CODE).match(value + following):
        dotted = following != "(" and not compiled(r"[\w.]+[(\[]").match(value)
        if dotted and "pass" in named and compiled(r"\w\.\w*\d\d").search(compiled(_TECHNICAL).sub("", value)):
            return True
        return dotted and (_is_random(value) or (sign == "=" and bool(compiled(r"[A-Za-z]\d+[a-z]{3}").match(value))))
    # Lexers, parsers and language models have tokens too.
    sure = not named.endswith("token") or name + sign == "TOKEN=" or bool(compiled(_CREDENTIAL).search(named))
    if _is_random(value) or (len(value) >= (4 if sure else 8) and _is_mixed(value, named, quoted)):
        return True
    if sign.strip() in ("", "is", ",") or _is_label(value, named):
        return False
    if quoted:
        return sure or (len(value) >= 16 and " " not in value and not _words(value).endswith("token"))
    if compiled(r"[a-z]{16}|[A-Z]{16}").match(value):
        return True
    return sure and named != "pass" and following not in (",", ")", "}") and _is_setting(name, sign, value, following)


def _is_set_to(name: str, value: str) -> bool:
    """With only a space between, as for Docker's ENV, `setx`, `aws configure set` and `git config`."""
    is_generated = name.isupper() and len(value) >= 8 and value.isalnum() and _is_noise(value)
    return ("_" in name or "." in name) and (is_generated or _is_random(value))


def _is_setting(name: str, sign: str, value: str, following: str) -> bool:
    """Whether unquoted words are laid out as in a shell or a config file, where they cannot be a variable."""
    if (sign == "=" and (name.isupper() or name[0] == "-")) or compiled(r"(?=.{16})[a-z]+-[a-z]+-").match(value):
        return True
    alone = sign == "=" or (sign == ": " and following in ("", "\n"))
    return alone and bool(compiled(r"[a-z]{6,}(?<!ed)(?<!ing)(?<!crypt)|(?:[A-Z][a-z]+){3,}(?<!Key)").fullmatch(value))


def _words(name: str) -> str:
    return " ".join(compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+").findall(name)).lower()


def _is_random(value: str) -> bool:
    """Switches between letters and digits more often than a name does."""
    return len(value) >= 12 and " " not in value and len(compiled(r"[A-Za-z]\d|\d[A-Za-z]").findall(value)) >= 4


def _is_mixed(value: str, named: str, quoted: bool) -> bool:
    """Holds digits or signs that a word or a variable would not."""
    if value.isdigit():
        return "pass" in named or "pwd" in named or len(value) >= 10
    if " " in value or (not quoted and compiled(_VARIABLE).fullmatch(value)):
        return False
    plain = compiled(f"{_TECHNICAL}|^[a-z0-9]+(?:\\.[a-z0-9]+){{2,}}$").sub("", value)
    return bool(compiled(r"\d|[A-Za-z][!@#$%^&*+]").search(plain))


def _is_label(value: str, named: str) -> bool:
    """The name said again, a setting's dotted name, or a caption."""
    said = _words(value)
    if " " in value:
        return named.split()[-1] in said or value[0].isupper() or value[-1] in ".: "
    again = said in named or (named in said and (" " in named or (said.endswith(named) and "-" not in value)))
    return again or bool(compiled(r"[\w-]+(?:[.:][\w-]+)+|--.*").fullmatch(value))


_JUDGED = 80  # characters of a value
_BARE = r"""(?:[^\s"'`,;&<>)}\\\u2014\u3000-\u9fff\uff00-\uffef]|[&,;)](?![\w.-]{1,40}[=:(])(?=\w))"""
_QUOTED_REST = r"""(?:[^"'`\n\\]|\\[^"'\n])*+"""
_SUFFIX = r"(?:[_-][A-Za-z0-9]{1,20}|[A-Z][a-z]{1,20}|\d{1,2}){0,4}"
_SIGN = r"""(?x)
    (?:\\{0,3}["']\]?(?!\ value=)|\*\*|`)?
    (?P<sign> ,\s{0,24}\\?"value\\?":\ ? | \r?\n\ {1,24}value:\  # a name and a value, as for a container
        | (?::\ ?(?:str|string|String)\ )?[ \t]{0,24}(?::=|=>|=(?![=~]\ )|:(?!:)(?:\*\*(?=\ ))?)[ \t]{0,24}
        | (?<=[A-Z]["']),\ ?(?=["'])  # define('DB_PASSWORD', '…'), or the default of getenv
        | \ is:?\ | \ | >(?=[^<\s]{1,256}</) | "\ value= | </name>\s{0,24}<value> )"""
_VALUE = rf"""(?x)
    [bru]?(?P<quote>\\{{0,3}}["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){{1,{_JUDGED}}}+)
    | (?![=~])(?P<bare>{_BARE}{{1,{_JUDGED}}}(?<![.:]))"""
_ANY_SIGNS = r"""(?P<quote>\\{0,3}["'`])(?P<quoted>[!-~]{0,200}?)(?P=quote)(?![A-Za-z0-9])|(?P<bare>[!-~]{6,200})"""
_NEXT_SETTING = r"""(?x) [;&,](?:[A-Z_]{3,}|[A-Za-z][a-z_]{2,})[=:(]
    | \\[nrt](?:[A-Z_]+=|[a-z_]+=|[A-Za-z][a-z]{2}|\\|$)|["'],["']|</\w+>"""
_REFERENCE = r"""(?x) \[redac | \[private\] | \.\.\. | \*\*\* | \$\{[A-Za-z_]{2}[\w.]*(?:[}:]|$) | ^["']?\$?\{\{ | ^[a-z]+://
    | ^(?: \$[A-Z_][A-Z0-9_]* | \$[a-z_]+\d? | \$\([a-z]+ | %\w+% | <[\w-]+> | \#?\{[\w.]+ | [A-Z]+(?:_[A-Z0-9]+)+ )$
    | ^[~.]{0,2}/[a-z_.]{2,}/ | ^\^?[(\[].*[\])][*+{] | ^(?:\\[sSwWd][*+]) | ^\$[A-Z_]{3,}[/_:-]
    | ^[(\[]+b?["']"""
_CALL = r"""(?x) [&*]?(?:[a-z_]{2,}(?:[A-Z][a-z]+)*|(?:[A-Z]{3,5})?(?:[A-Z][a-z]{2,})+)(?:(?:\.|::)[A-Za-z_]+)*
    (?:[(\[<][\w"'.\[\]<>(),:&]*$|(?:\.\w+)$)"""
_WORD = r"""(?ix) (?=.*[aeiouy]) (?!.*[^aeiouy]{5}) (?!.*(?:q[^ul]|[jvx][^aeioupt])) [a-z]+  # can be spoken
    | str|pwd|cfg|ctx|src|tmp|msg|cmd|ssh|jwt"""
_SECRET_NAME = r"""(?x)(?:passw(?:or)?d|pass\ ?phrase|secret|token|apikey|secretkey|^pass|(?<!old\ )\bpwd
    |(?:db|database|mysql|pg|postgres|mongo|rabbitmq|ldap
        |redis|smtp|mail|admin|user|root|auth|ftp|store|key|proxy)\ ?pass
    |(?:api|secret|access|private|account|auth|encryption|signing|master|license|app|client|pre\ ?shared)
        \ key(?:\ base|\ data)?)$"""
_CREDENTIAL = r"api|auth|access|refresh|secret|bearer|session|bot|deploy|admin|git|\b(?:gh|hf|ci|npm|slack|vault)\b"
# Suffixes that tell one secret from another of its kind.
_VARIANT = r"""(?x)(?:\ ?(?:\d+|v|prod(?:uction)?|dev|stag(?:e|ing)|test|qa|live|local|old|new|admin|root|ro|rw
    |value|data|b\ 64))++"""
_ABOUT_A_SECRET = r"""(?x)\b(?:ids?|arn|name|file|path|dir|url|uri|ref|hash|sha|digest|fingerprint|version
    |type|prefix|pattern|regex|chars|alphabet
    |address|public|pub|publishable|site|cache|sort|partition|idempotency|storage|gpg|uuid)\b"""
_VENDOR_KEY = r"""(?x)\b(?:openai|azure|anthropic|gemini|cohere|mistral|stripe|sendgrid|mailgun|twilio|algolia|datadog
    |github|gitlab|heroku|cloudflare|subscription|service|consumer|admin|hmac|aes|jwt)\ (?:key|pat)$"""
_TYPE = r"""(?x) (?:[A-Z][a-z]*\d*)*(?:String|Str|Array|Buffer|Bytes|Slice|Type|Field|Input|Schema|Ref|Like|Data)
    | (?:[A-Z]+[a-z]*\d*)+(?:Key|Token|Credentials?) | (?i:n?varchar\d*|integer|bytea|bytearray|character|symbol|bigint)
    | [A-Z]\w+\[[\w\[\], |.]+\] | \w+(?:\ \|\ \w+)+ | PASSED|FAILED|SKIPPED"""
_CODE = r"[-*&!@:]{0,2}[A-Za-z_$][\w$]*(?:[(\[<]|\??\.[A-Za-z_]|::|->)|[\[*&@!|]"
_VARIABLE = r"(?i:\w*(?:password|passwd|token|key|secret)_?\d)|\w+[a-z](?:Key|Token|Secret)[A-Za-z]*"
_TECHNICAL = (
    r"(?i:(?:base|sha-?|md|utf-?|u?int|float|oauth|aes-?|argon|pbkdf|bytes|(?<![a-z])(?:[biufxsv]|[ehpr]s|ec))"
    r"(?:8|16|32|64|128|256|512|509|[1-5]))(?:url)?(?![a-z\d])|^\d+-[a-z]+$"
)

# Each rule with its cue and the kind of secret that it finds.
RULES: list[tuple[str, str, Rule]] = [
    ("pass", "password", partial(_assignment, "pass(?:w(?:or)?d|[-_]?phrase)?")),
    ("pwd", "password", partial(_assignment, "pwd")),
    ("_pw", "password", partial(_assignment, "_pw")),
    ("secret", "secret", partial(_assignment, "secret")),
    ("token", "token", partial(_assignment, "token")),
    ("_pat", "token", partial(_assignment, "_pat")),
    ("key", "API key", partial(_assignment, "key(?:_base)?")),
]
