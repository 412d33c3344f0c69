"""Secrets that are known by their form: vendors' tokens, key blocks, and parts of URLs and commands."""

import re
from collections.abc import Iterator
from functools import cache

from gitmem.redact.patterns import PLACEHOLDER, Rule, Span, compiled

_ESCAPED = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})"  # A JSON or URL escape ends a word too.
_WORD_START = rf"(?<![A-Za-z0-9])|{_ESCAPED}"
_WORD_BREAK = r"\\[nrt]|%[0-9A-F]{2}|[^A-Za-z0-9]"
_LOGIN = r"[^\s:/@\"'`]{0,128}:"
_VALUE = r"[\"']?([^\s\"'`]{4,})"
_LONG_RUN = b"x" * 15  # Every token holds as many letters, digits, `_` and `-` in a row.
_RUNS = bytes(ord("x") if chr(byte).isalnum() or chr(byte) in "_-+=" else ord(" ") for byte in range(256))

# Each prefix, and how the rest begins. `A` is a letter or digit, `H` a hex digit, and `W` also allows `_` and `-`.
_CLASSES = {
    "A{": "[A-Za-z0-9]{",
    "H{": "[0-9a-fA-F]{",
    "W{": r"(?=[\w-]{0,30}?(?:[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}))[\w-]{",
}
_TOKENS = (
    ("API key", "sk-", r"(?:ant|proj|svcacct|admin|or)-(?!your)[\w-]{16}|lf-H{8}-"),
    ("API key", "sk-", r"A{20}|(?=[\w-]{0,40}?\d[A-Za-z])[\w-]{30}"),
    ("API key", "gsk_ xai- pplx- r8_ tvly- tvly-dev- fw_ csk- sk_ api_org_ jina_ hf_", "A{30}"),
    ("API key", "nvapi- pcsk_ esecret_ lsv2_pt_ lsv2_sk_", "W{30}"),
    ("Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", "A{10}"),
    ("Stripe key", "whsec_", "[A-Za-z0-9+/=]{20,200}"),
    ("Google key", "AIza", r"[\w-]{30}"),
    ("Google key", "GOCSPX-", r"[\w-]{20}"),
    ("Google token", "ya29.", r"[\w.-]{20,4096}"),
    ("Google token", "1//0", "W{40}"),
    ("AWS key", "AKIA", "[A-Z0-9]{16}"),
    ("AWS key", "ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("AWS key", "ABSK bedrock-api-key-", "[A-Za-z0-9+/=]{100,4096}"),
    ("Alibaba key", "LTAI", "A{17}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", "A{20}"),
    ("GitHub token", "github_pat_", r"\w{20}"),
    ("GitLab token", "glpat- gldt- glrt-", r"[\w-]{16,400}(?:\.[\w-]{1,400}){0,4}"),
    ("GitLab token", "glptt- glcbt- glft- glimt- gloas- glsoat- glffct- glagent- GR1348941", "W{20}"),
    ("Slack token", "xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs-", "(?!your)[A-Za-z0-9-]{10}"),
    ("Slack token", "xapp-", r"\d-[A-Za-z0-9-]{10}"),
    ("JWT", "eyJ", r"(?<![_-]eyJ)[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{16,}+)*"),
    ("registry token", "npm_ rubygems_ CLOJARS_ AKCp cmVmdGtu", "A{30}"),
    ("registry token", "pypi-Ag dckr_pat_ dckr_oat_", r"[\w-]{24}"),
    ("registry token", "oy2", r"[a-z0-9]{43}\b"),
    ("Vault token", "hvs. hvb. hvr.", "W{24}"),
    ("private key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    ("private key", "LS0tLS1CRUdJTi", r"A{0,24}(?:UFJJVkFUR|BSSVZBVE|QUklWQVRF)[A-Za-z0-9+/=]{0,20000}"),  # as base64
    ("SendGrid key", "SG.", r"[\w-]{20,24}\.[\w-]{39}"),
    ("mail key", "xkeysib- xsmtpsib- key-", r"H{64}|H{32}\b"),
    ("mail key", "re_", r"A{8}_A{24}\b(?<![a-z]{8})"),
    ("Twilio key", "SK", r"H{32}\b"),
    ("Shopify token", "shpat_ shpca_ shppa_ shpss_", "H{32}"),
    ("payment key", "sq0atp- sq0csp- FLWSECK- FLWSECK_TEST- EZAK EZTK", "W{22}"),
    ("payment key", "shippo_live_ shippo_test_ duffel_live_ duffel_test_", "W{22}"),
    ("payment key", "EAAA", r"(?![\w-]{0,60}AAAA)W{60}\b"),
    ("cloud token", "dop_v1_ doo_v1_ dor_v1_ dapi sbp_ pul- pnu_ rnd_ nfp_ vcp_ vck_ bkua_ napi_", "A{28}"),
    ("cloud token", "CCIPAT_ tfp_", "A{22,44}_A{13}"),
    ("cloud token", "sb_secret_ fo1_ HRKU- pscale_tkn_ pscale_pw_ pscale_oauth_ tk-us- sha256~ AVNS_", "W{18}"),
    ("cloud token", "fm1r_ fm1a_ fm2_ ops_eyJ glc_ sntrys_", r"A{4}[A-Za-z0-9+/=]{28,4096}(?:_[\w+/]{43})?"),
    ("cloud token", "dp.pt. dp.st. dp.sa. dp.ct.", r"(?:[\w-]{1,35}\.)?A{40}"),
    ("cloud token", "tskey-", r"[a-z]{3,10}-A{8,20}-A{20}"),
    ("monitoring token", "glsa_ sntryu_ NRAK- NRII- NRAA- phx_ squ_ sqp_ sqa_", "A{27}"),
    ("monitoring token", "dt0c01.", r"A{24}\.A{64}"),
    ("service token", "lin_api_ lin_oauth_ ntn_ secret_ sgp_ rdme_ s-s4t2ud- s-s4t2af-", "A{40}"),
    ("service token", "sgp_ PMAK-", "H{16,24}[_-]H{34}"),
    ("service token", "sm_pat_ sm_aat_ sm_sat_ ico- AQVN", "W{16}"),
    ("service token", "EAAM EAAC eyJrIjoi ZXlKaGJHY2lPaU", "A{60}"),
    ("service token", "pat. sat.", r"[\w-]{22}\.H{24}\.A{20}"),
    ("service token", "dnkey- v1.0-", r"A{24,26}-A{52}"),
    ("service token", "access-sandbox- access-development- access-production-", "H{8}-H{4}-"),
    ("service token", "API-", r"[A-Z0-9]{26}\b"),
    ("1Password key", "A3-", r"[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}"),
    ("service token", "pat", r"A{14}\.H{64}"),
    ("service token", "ATATT3 ATCTT3 ATBB figd_ fio-u- CFPAT- pat-na1- pat-eu1- p8e- sl.u.", r"W{28}[\w=-]{0,2000}"),
)  # fmt: skip
# No ordinary word ends in one of these, so they count even when glued to one.
_UNMISTAKABLE = ("sk_l", "sk_t", "AIza", "AKIA", "ghp_", "gho_", "ghs_", "gith", "glpa", "xoxb", "xoxp")
# Tokens whose fixed part is in the middle: that part, what leads up to it, and what follows.
_INFIXED = (
    ("Telegram token", ":AA", r"(?<!\d)\d{6,12}", r"[\w-]{32}"),
    ("Terraform token", ".atlasv1.", r"[A-Za-z0-9]{14}", r"[\w=-]{60}"),
    ("MaxMind key", "_mmk", r"\b[A-Za-z0-9]{6}_[A-Za-z0-9]{29}", r"\b"),
    ("Azure secret", "Q~", r"[\w~.-]{3}\d", r"[\w~.-]{31,34}"),
    ("Mailchimp key", "-us", r"[0-9a-f]{32}", r"\d{1,2}\b"),
    ("Discord token", ".G", r"\b[MNO][\w-]{23,25}", r"[\w-]{5}\.(?![a-zA-Z_]{24})[\w-]{27}"),
)


def tokens(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each vendor's token."""
    if not (long_words := " ".join(_long_words(text))):
        return
    starts = {part[:2] for part in compiled(_WORD_BREAK).split(long_words)}
    starts.update(start[:2] for start in _UNMISTAKABLE if start in long_words)
    candidates = [token for start in starts & _by_start().keys() for token in _by_start()[start]]
    for prefix, kind, rest in [token for token in candidates if token[0] in long_words]:
        at = text.find(prefix)
        while at >= 0:
            # Short prefixes are also parts of ordinary words, for which nothing need be compiled.
            starts_word = prefix.startswith(_UNMISTAKABLE) or compiled(_WORD_START).match(text, at)
            found = starts_word and _pattern(rest).match(text, at + len(prefix))
            if found:
                yield at, found.end(), kind
            at = text.find(prefix, found.end() if found else at + 1)
    for kind, middle, before, after in [token for token in _INFIXED if token[1] in long_words]:
        for found in compiled(rf"{re.escape(middle)}{after}[\w-]*").finditer(text):
            if start := compiled(rf"{before}\Z").search(text, max(found.start() - 40, 0), found.start()):
                yield start.start(), found.end(), kind


@cache
def _by_start() -> dict[str, list[tuple[str, str, str]]]:
    """Each prefix with its kind and rest, by its first two letters."""
    tokens: dict[str, list[tuple[str, str, str]]] = {}
    for kind, prefixes, rest in _TOKENS:
        for prefix in prefixes.split():
            tokens.setdefault(prefix[:2].rstrip("/-"), []).append((prefix, kind, rest))
    return tokens


@cache
def _pattern(rest: str) -> re.Pattern[str]:
    for short, spelled in _CLASSES.items():
        rest = rest.replace(short, spelled)
    return compiled(rf"(?:{rest})[\w-]*")


def _long_words(text: str) -> Iterator[str]:
    """Each with a little of what leads up to it. They are a small part of a text, so only they are searched."""
    runs = text.encode("ascii", "replace").translate(_RUNS) + b" "
    end = 0
    while (start := runs.find(_LONG_RUN, end)) >= 0:
        end = runs.find(b" ", start)
        if compiled(r"\d|[A-Z]{2}|[A-Za-z]{20}").search(text, start, end):  # Not a name made of words.
            yield text[max(start - 20, 0) : end + 4]


def _shape(pattern: str, back: int = 0) -> Rule:
    """A secret known by its form, which starts `back` characters before the cue. Group 1, if any, is the secret."""

    def locate(text: str, at: int) -> Span | None:
        found = compiled(pattern).match(text, max(at - back, 0))
        if found and found.lastindex:
            return None if compiled(PLACEHOLDER).match(found[1]) else found.span(1)
        return found.span() if found else None

    return locate


def _key_block(text: str, at: int) -> Span | None:
    quoted_alone = r"[\"'`](?![\s,+\"'\\]{0,80}(?:[\w+/]{20}|Proc-Type))"
    if not compiled(rf"PRIVATE KEY(?: BLOCK)? ?-{{4,5}}+(?!{quoted_alone})").match(text, at):
        return None
    begin = compiled(r"-{4,5} ?BEGIN [A-Z0-9 ]{0,24}\Z").search(text, max(at - 40, 0), at)
    end = begin and compiled(r"END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}").search(text, at)
    return (begin.start(), end.end() if end else len(text)) if begin else None


def _option(program: str, option: str) -> Rule:
    return _shape(rf"{program}[^\n|;]{{0,200}}?(?<= ){option}{_VALUE}")


# Each rule with its cue and the kind of secret that it finds.
RULES: list[tuple[str, str, Rule]] = [
    ("private", "private key", _key_block),
    ("private", "private key", _shape(r"Private-Lines: \d{1,3}\r?\n([A-Za-z0-9+/=\r\n]{20,8000})\n")),  # PuTTY
    ("bearer ", "bearer token", _shape(r"(?i:bearer) {1,8}(?=[\w.~+/-]{0,40}\d|[\w~+/]{20})([\w.~+/-]{12,}=*)")),
    ("authorization", "authorization header", _shape(
        r"(?i)authorization[\\\"'\]]{0,4} ?[:=,] ?[\\\"']{0,4}(?:bearer|basic|token|bot|api-?key) "
        r"(?!(?-i:[A-Z]?[a-z]{1,14})\b(?![-.~+/=]\w))([\w.~+/-]{6,}=*)")),
    ('auth"', "registry login", _shape(r'auth": ?"(?=[a-z]{0,20}[A-Z\d])(?![A-Za-z][a-z]{5})([A-Za-z0-9+/]{16,}=*)"')),
    ("_auth", "registry login", _shape(r'_auth ?= ?"?(?=[A-Za-z]{0,20}\d)([A-Za-z0-9+/]{16,}=*)(?![\w.(])')),
    ("cookie: ", "cookie", _shape(
        r"(?i)cookie: (?=[^\n\"']{0,400}?=[\w%.-]{0,40}?\d[a-z][\w%.-]{14})([\w.-]+=[^\n\"'`]+)")),
    ("://", "password in a URL", _shape(rf"://{_LOGIN}(?!\d+[/?,;]|\[?\w*://|/)([^\s\"'`,]{{1,256}})@(?=[\w\[$])")),
    ("://", "token in a URL", _shape(r"://(?=[a-zA-Z_-]{0,40}\d)([\w-]{24,256}+)@")),
    ("hooks", "webhook", _shape(r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})")),
    ("hooks", "webhook", _shape(r"hooks/\d{15,22}/([\w-]{60,})")),  # Discord
    ("/incomingwebhook/", "webhook", _shape(r"/IncomingWebhook/([0-9a-f]{32}/[\w/-]+)")),  # Teams
    ("sig=", "signed URL", _shape(r"[?&;]sig=([\w%+/=-]{30,})", 1)),
    ("-signature=", "signed URL", _shape(r"-Signature=([0-9a-f]{64,})")),
    ("identified ", "password", _shape(
        r"(?:(?<=['`] )|(?=I))(?i:identified (?:with \w{1,40} )?by) ['\"]([^'\"\n]{4,200})['\"]")),
    ("curl ", "password", _shape(rf"curl [^\n|;]{{0,200}}?(?<= )(?:-u ?|--user[ =])[\"']?{_LOGIN}([^\s\"'`]+)")),
    ("mysql", "password", _option(r"mysql\w{0,20} ", "-p(?![\"']?assword)")),
    ("sshpass ", "password", _shape(rf"sshpass -p ?{_VALUE}")),
    ("login -", "password", _option(r"(?<= )login (?![^\n]{0,200}(?:&&|--profile))", r"-p (?![a-z-]+(?:\s|$))")),
    ("redis-cli ", "password", _option("redis-cli ", "-a ")),
    ("sqlcmd ", "password", _option("sqlcmd ", "-P ?")),
    ("ldap", "password", _option("ldap[a-z]{3,6} ", "-w ")),
    ("smbclient ", "password", _option("smbclient ", r"-U ?[^\s%]{1,64}%")),
    ("secret set ", "secret", _option("secret set ", "(?:-b|--body) ")),
    ("htpasswd -", "password", _shape(rf"htpasswd -[a-zA-Z]{{0,3}}b[a-mo-zA-Z]{{0,3}} \S+ \S+ {_VALUE}")),
    ("-pass", "password", _shape(rf"-pass(?:in|out)? pass:{_VALUE}")),
    ("pass ", "password", _shape(rf"(?:(?<= -store)|(?<= -key))pass {_VALUE}")),
    ("echo ", "password", _shape(rf"echo (?:-n )?{_VALUE}[\"']? ?\|[^\n|]{{0,200}} --(?:password-stdin|with-token)")),
    ("machine ", "password", _shape(r"machine \S{1,200}\s{1,9}login \S{1,200}\s{1,9}password (\S{4,})")),  # .netrc
    ("auth=(", "password", _shape(r"""auth=\(["'][^"'\n]{1,64}["'], ?["'](?=[a-zA-Z]*[^a-zA-Z"'])([^"'\s]{8,})""")),
]  # fmt: skip

# What comes before an argument that is a credential. These are too eager for stored text, and right for a command.
CREDENTIAL_ARGUMENTS = (
    r"(?i:(?<!\S)--?[\w-]{0,30}(?:pass(?:word|wd|phrase)?|pwd|token|secret|key|auth|credentials?|cookie|otp)[= ])",
    r"\b(?:[A-Z0-9_]{0,40}(?:PASSWORD|PASSWD|TOKEN|SECRET)[A-Z0-9_]{0,40}|[A-Z0-9_]{1,40}_(?:PASS|PWD|KEY|PAT|AUTH))=",
    r"\b(?:sshpass|login|twine|mongo(?:sh|dump|restore)?)\b[^\n|;&]{0,200}? -p ?",
    r"\b(?:mysql|mariadb)[^\n|;&]{0,200}? -p",
    r"\b(?:redis-cli|http)\b[^\n|;&]{0,200}? -a ",
    r"\bcurl\b[^\n|;&]{0,200}? (?:-u|--user|-b)[ =]",
    r"""(?:-H|--header) (?=["']?(?i:[\w-]{0,30}(?:authorization|cookie|key|token|secret)):[^$\n]{0,200}?["'])""",
)
ARGUMENT = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"';|&]+)"""
