"""Whether two texts are one statement. In doubt they are two, since a repeat is not stored."""

import re
import unicodedata

# A word keeps the signs that change its meaning, as in `-f`, `C++`, `>=3.11` and `./build`.
_WORD = re.compile(r"[^\s`\"“”,;()、。]+")
_OPENING = re.compile(r"^(?:(?:please|always|from now on|going forward) )+")
_FORBIDDING = re.compile(r"\b(?:don't|do not|never)\b")
_ARTICLES = ("a", "an", "the", "The")


def wording(text: str) -> str:
    """The words in their order, without capitals, punctuation, articles or a leading "always"."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    words = [word.rstrip(".:!") or word for word in _WORD.findall(text) if word not in _ARTICLES]
    plain = " ".join(word.casefold() if word.replace("'", "").isalpha() else word for word in words)
    return _FORBIDDING.sub("never", _OPENING.sub("", plain.rstrip(" .")))
