"""What a prompt says that will still matter in a later session. English only, and precision comes before recall."""

import re
from typing import NamedTuple

from gitmem.learn import cues
from gitmem.learn.choices import LOWER_CASE
from gitmem.learn.own_words import own_sentences, unquoted

MAX_STATEMENTS = 10  # from one prompt
MAX_SENTENCE_CHARS = 300  # unless the user asks us to remember it
MAX_DICTATED_CHARS = 4000

# A word, or a shouted order; not `pg_dump`, `iOS`, `src/gen` or `ls -l`.
_PLAIN_OPENING = re.compile(r"(?:[a-z]+|ALWAYS|NEVER|STOP|USE|DO|DON'T)(?=[,:]? (?![-=])|')")
_WRAPPED = re.compile(r"\A([^\n]*[\w,]) ?\n(?=[a-z])")
_DECORATED = re.compile(r"(?i)\A\s*(?:# ?|\*\*)(remember(?: that)?:?)(?:\*\*)?(?= )")
_EMPTIED = re.compile(r"\[(?:redacted|private)\]")


class Statement(NamedTuple):
    text: str
    type: str  # preference, decision or fact
    explicit: bool  # said to be lasting, where otherwise we only infer it
    everywhere: bool = False  # true of the user in every project


def statements(prompt: str) -> list[Statement]:
    prompt = _DECORATED.sub(r"\1", prompt)
    if dictation := cues.DICTATION.match(prompt):  # What follows "Remember this:" is wanted, whatever it looks like.
        text = prompt[dictation.end() :].strip()
        return [Statement(text, "fact", True)] if 0 < len(text) <= MAX_DICTATED_CHARS else []
    if request := cues.REQUEST.match(prompt):
        announced = re.fullmatch(r"[^\n.?!]*: *\n.+", text := prompt[request.end() :].strip(), re.DOTALL)
        if announced and len(text) <= MAX_DICTATED_CHARS:  # "Remember that the steps are:", and then the steps.
            return [Statement(text, "fact", True)]
        prompt = _WRAPPED.sub(r"\1 ", prompt)
    found: list[Statement] = []
    before, kept, tasked = "", False, False
    for sentence in (part for whole in own_sentences(prompt) for part in _clauses(whole)):
        if cues.REMEMBER_THAT.fullmatch(sentence) and before:  # "Tests need Docker. Remember that."
            found, sentence = found[: len(found) - kept], f"Remember that {before}"
        if statement := _statement(sentence, before, tasked):
            found.append(statement)
        elif kept and cues.REASON.match(sentence) and "?" not in sentence and not cues.PASSING.search(sentence):
            found[-1] = found[-1]._replace(text=f"{found[-1].text.rstrip('.')}. {sentence}")
        before, kept, tasked = sentence, bool(statement), tasked or bool(cues.TASK.match(sentence))
    return list(dict.fromkeys(found))[:MAX_STATEMENTS]


def _clauses(sentence: str) -> list[str]:
    joint = cues.CLAUSE.search(unquoted(sentence))
    return [sentence[: joint.start()], sentence[joint.end() :]] if joint else [sentence]


def _statement(sentence: str, before: str, tasked: bool) -> Statement | None:
    lead, text = _take(cues.FILLER, sentence)
    text = cues.AND_THEN.split(text)[0]
    if cues.REQUEST.match(text):
        text = cues.AND_A_QUESTION.sub("", text)
    if re.search(r"\?(?!\.?\w)", unquoted(text)) and not cues.POLITE_QUESTION.search(lead):
        return None
    text = text.rstrip("?!: ")
    everywhere = bool(cues.EVERYWHERE.search(unquoted(text)))
    scope, rest = _take(cues.EVERYWHERE if everywhere else cues.PROJECT, text)
    if request := cues.REQUEST.match(rest):
        found = _requested(rest[request.end() :], request["verb"].lower(), request["joint"].strip().lower())
    elif tasked and not lead and re.match(r"(?i)always|never", text) and not cues.sounds_lasting(text[6:]):
        found = None  # After "Write a parser", "Never return null" is part of the order.
    else:
        rebuked = cues.REBUKE.search(lead) or (cues.FILLER.fullmatch(before) and cues.REBUKE.search(before))
        found = _stated(text, unquoted(rest), scoped=bool(scope), rebuked=bool(rebuked))
    if not found or (_EMPTIED.search(found.text) and not request):
        return None
    # Shouting is lowered, but not in a request, where capitals may spell a name such as AWS_PROFILE.
    text = found.text.lower() if found.text.isupper() and not request else found.text
    return found._replace(text=_tidy(text, found.type), everywhere=everywhere or bool(cues.ABOUT_ME.match(found.text)))


def _requested(text: str, verb: str, joint: str) -> Statement | None:
    """The user asked, so little stands in the way; but "remember" also opens to-dos, features and reminiscences."""
    words = unquoted(text)
    form = _form(_take(cues.PROJECT, words)[1])
    if joint == "to":
        # "Don't forget to add tests" is about the task in hand, and "remember to add tests" may be.
        rule = cues.sounds_standing(words) or bool(re.search(r"\b(?:before|after|when) ", words))
        lasting = rule or ("mem" in verb and cues.sounds_lasting(words))
        return Statement(text, "preference", rule) if lasting and not _is_passing(words) else None
    if verb == "for the record" and not form and re.match(r"(?i)(?:i|you|that|it)\b", words):
        return None  # A point in an argument.
    if re.fullmatch(r"\W*[A-Za-z]*\W*", text):  # One plain word says nothing; `PORT=8080` or a Chinese sentence does.
        return None
    if not form and joint in ("", "that") and _is_reminiscence(words, joint):
        return None
    if cues.PASSING.search(words) and not (joint and "mem" in verb):
        return None
    return Statement(text, form.type if form else "fact", True)


def _is_reminiscence(words: str, joint: str) -> bool:
    """ "Remember that bug we fixed", "remember the scroll position"."""
    if re.match(r"(?i)(?:we|i|all|in|for|on|when|if|not to)\b", words):
        return False
    recalled = cues.REMINISCENCE.match(words)
    rest = words[recalled.end() :] if recalled else words.split(" when ")[0]
    return bool(recalled or not joint) and not cues.HAS_VERB.search(rest)


def _stated(text: str, words: str, *, scoped: bool, rebuked: bool) -> Statement | None:
    """`words` is `text` with its quotations blanked and without a leading "in this repo"."""
    standing = bool(cues.FROM_NOW_ON.search(words))
    words = _take(cues.FILLER, cues.FROM_NOW_ON.sub("", words).strip(" ,:"))[1]
    if len(text) > MAX_SENTENCE_CHARS or _is_passing(words):
        return None
    if form := _form(words):
        return Statement(text, form.type, form.explicit or standing)
    if standing and cues.ORDER.match(words):
        return Statement(text, "preference", True)
    if scoped and (cues.CORRECTION.match(words) or words.lower().startswith("we ")) and cues.ORDER.match(words):
        return Statement(text, "preference", False)
    if rebuked and cues.CORRECTION.match(words) and cues.sounds_lasting(words):
        return Statement(re.sub(r"(?i)^not to ", "Do not ", text), "preference", False)
    return None


def _form(words: str) -> cues.Form | None:
    return next((form for form in cues.FORMS if form.opening.match(words) and form.holds(words)), None)


def _is_passing(words: str) -> bool:
    """Tied to this moment, or to something that a later reader cannot see."""
    return bool(cues.PASSING.search(words) or cues.POINTING.search(words))


def _take(opening: re.Pattern[str], text: str) -> tuple[str, str]:
    found = opening.match(text)
    return (found[0], text[found.end() :].lstrip(",: ")) if found else ("", text)


def _tidy(text: str, type: str) -> str:
    """With a capital, unless it opens with code, or is a fact about something like `pnpm` or `main`."""
    text = re.sub(r"(?i), (?:please|thanks|ok)\W*$", "", text)
    opening = _PLAIN_OPENING.match(text)
    if not opening or (type == "fact" and opening[0] in LOWER_CASE):
        return text
    return opening[0].capitalize() + text[opening.end() :]
