"""Parses a message into the intents that the demo planner acts on. It uses regular expressions, for English only."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple


class UserIntent(NamedTuple):
    """One thing that the user asks for: the tool to call, what to call it on, and the name of a fact to save."""

    tool: Literal["calculator", "local_time", "remember", "recall"]
    subject: str = ""  # for `remember`, an empty subject means the latest result
    name: str = ""


_REMEMBER = r"(?:remember|save|store|keep|note|record|memori[sz]e)"
_CALCULATE = r"(?:calculate|compute|evaluate|work out|solve)"
_WHAT = r"(?:what(?:'?s| is| was| are)|how much is|tell me)"
_POLITE = r"(?:hi|hello|hey|ok|please|now|and|then|also|(?:can|could|would|will) you)\b[\s,!]*"
_VERBS = (
    rf"{_REMEMBER}|{_CALCULATE}|what|when|who|where|tell me|recall|(?:call|name) (?:it|that)"
    "|add|subtract|multiply|divide"
)
_BETWEEN_CLAUSES = rf"(?:[,;.?!] |\s(?=and |then ))(?:{_POLITE})*(?=(?:{_VERBS})\b)"
_IT = r"(?:(?:the|that|this) (?:result|answer|value|number|total|time|date)|it|that|this)"
_RECALLS = (
    r"what (?:do|did|can) you (?:remember|know|recall|save|store)(?: (?:about|of|for|as|on))?(.*)",
    rf"what did i (?:{_REMEMBER}|say|tell you|ask you to {_REMEMBER})(?: (?:about|as|under))?(.*)",
    r"(?:do you (?:remember|know|recall)|recall|remind me)(?: (?:anything about|about|of|what))?(.*?)(?: is| was)?",
)
_TIME = (
    rf"(?:(?:{_WHAT} )?(?:the |today's )?(?:current |local )*(?:time|date)"
    r"|(?:tell me )?what (?:time|day|date) (?:is it|it is))"
    r"(?: right)?(?: now| today)?(?: in (.+?))?(?: right)?(?: now)?"
)
_UNITS = (
    "zero one two three four five six seven eight nine "
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_UNITS.split())} | {w: 20 + 10 * n for n, w in enumerate(_TENS.split())}
_NUMBER = rf"\b(?:(?:{_TENS.replace(' ', '|')})[ -](?:{'|'.join(_UNITS.split()[1:10])})|{'|'.join(_NUMBERS)})\b"
UNNAMED = "last result"  # the name of a result that is remembered without one
LATEST = "@"  # the placeholder for the latest result in an expression
# Rewrites that turn English into arithmetic, applied in this order.
_REWRITES = {
    r"[$€£]": "",
    r"(\d+) hundred(?: and)? (\d+)": r"(\1 * 100 + \2)",
    **{
        rf"([\d.]+) {word}": rf"(\1 * 10 ** {zeros})"
        for word, zeros in (("hundred", 2), ("thousand", 3), ("million", 6))
    },
    r"\b(?:it|that|the result)\b": LATEST,
    r"^(add|subtract) (\S+)$": rf"\1 \2 to {LATEST}",
    r"^(multiply|divide) by": rf"\1 {LATEST} by",
    r"^(?:add|(?:the )?sum of) (.+?),? (?:and|to) (.+)": r"\1 + \2",
    r"^subtract (.+) (?:from|to) (.+)": r"\2 - (\1)",
    r"^(?:multiply|(?:the )?product of) (.+) (?:by|and|with) (.+)": r"(\1) * (\2)",
    r"^divide (.+) by (.+)": r"(\1) / (\2)",
    r"^(.+) (?:more|greater) than (.+)": r"\2 + \1",
    r"^(.+) less than (.+)": r"\2 - (\1)",
    r"^half of (.+)": r"(\1) / 2",
    r"^(?:double|twice) (.+)": r"(\1) * 2",
    r"(?<!sqrt)\(([\d.,@]+)\)": r"\1",
    r"^(-[\d.]+)(?= (?:squared|cubed|to the))": r"(\1)",
    r"(?:the )?square root of ([\d.,]+)": r"sqrt(\1)",
    r" ?(?:%|percent|per cent) of": " / 100 *",
    r"\btimes\b|multiplied by|(?<=[\d) ])x(?=[\d( ])": "*",
    r"divided by|\bover\b": "/",
    r"\bplus\b": "+",
    r"\bminus\b": "-",
    r"\bmod(?:ulo)?\b": "%",
    r"(?:raised )?to the power(?: of)?": "**",
    "squared": "** 2",
    "cubed": "** 3",
}


def parse_intents(message: str) -> list[UserIntent | None]:
    """Return the message's intents in order, with None for each clause that is not understood."""
    text = " ".join(message.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    text = re.sub(r"(?i)^(?:don'?t|do not) forget\b", "remember", text)
    text = re.sub(
        r"(?i)^(my [^?]+? (?:is|are) [^?]+?)(?:[,.] (?:please )?remember (?:that|it|this))?\W?$", r"remember \1", text
    )
    clauses = (
        re.sub(rf"(?i)^(?:{_POLITE})*|(?:[\s,]+(?:please|for me|for later))?(?:[\s.,?=]|(?<=[a-z])!)*$", "", each)
        for each in re.split(f"(?i){_BETWEEN_CLAUSES}", text)
    )
    return [intent for clause in clauses if clause for intent in _parse_clause(clause)] or [None]


def _parse_clause(clause: str) -> Iterator[UserIntent | None]:
    def matches(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern, clause, re.IGNORECASE)

    if found := next(filter(None, map(matches, _RECALLS)), None):
        yield UserIntent("recall", _clean_name(found[1]))
    elif found := matches(rf"{_REMEMBER}(?: {_IT})?(?: (?:as|under) (.+))?") or matches(rf"(?:call|name) {_IT} (.+)"):
        yield UserIntent("remember", name=_clean_name(found[1] or UNNAMED))
    elif found := matches(rf"{_REMEMBER} (?!that )(.+) (?:as|under) (.+)"):
        first = _parse_question(found[1])
        yield from [first] if first else []
        yield UserIntent("remember", "" if first else f"{_clean_name(found[2])} is {found[1]}", _clean_name(found[2]))
    elif found := matches(r"(?:remember|note|memori[sz]e)(?: that|:)? ((?:(.+?)(?: is | are | ?= ?))?.+)"):
        yield UserIntent("remember", found[1], _clean_name(found[2] or ""))
    elif question := _parse_question(clause):
        yield question
    else:
        found = matches(
            rf"(?:{_WHAT}|(?:what|who|when|where)(?:'s| is| was| are| does| do)) ([^\d]+?)(?: called| named)?"
        )
        yield UserIntent("recall", _clean_name(found[1])) if found else None


def _parse_question(text: str) -> UserIntent | None:
    """Parse a question about the time or about arithmetic. Returns None for any other text."""
    if found := re.fullmatch(_TIME, text, re.IGNORECASE):
        return UserIntent("local_time", found[1] or "")
    expression = re.sub(rf"^(?:(?:{_CALCULATE}|{_WHAT}):? )*", "", text.lower())
    expression = re.sub(
        _NUMBER, lambda words: str(sum(map(_NUMBERS.__getitem__, re.split("[ -]", words[0])))), expression
    )
    for phrase, replacement in _REWRITES.items():
        expression = re.sub(phrase, replacement, expression)
    has_words = re.search(r"[^\W\d]", re.sub(r"sqrt|abs|(?<=\d)e(?=[-+\d])", "", expression))
    return (
        UserIntent("calculator", expression)
        if re.search(r"[\d@].*[^\d.,]|[(-]\d", expression) and not has_words
        else None
    )


def _clean_name(words: str) -> str:
    """Strip quotes and leading words such as "my" or "the" from the name of a fact."""
    return re.sub(r"(?i)^(?:(?:my|the|our|name|key) (?=\S))+", "", words.strip()).strip("\"'“”` ")
