"""Drafts rules from the sentences of a prompt that a program can check."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from context_rot.core.golden import Check
from context_rot.grading.checks import check_problem
from context_rot.targets.template.prompts.syntax import prose

MAX_RULES = 12
_MAX_SENTENCE = 400
_NUMBERS = dict(zip(["one", "two", "three", "four", "five", "six"], range(1, 7), strict=True))

_SENTENCE_END = re.compile(r"""(?<=[.!?])\s+(?=[A-Z])|(?<=[.!?]["”])\s+(?=[A-Z])|\n""")
_BULLET = re.compile(r"^\s*(?:[-*•>]|\d+[.)])\s+")
# Such a sentence does not hold for every reply, or is about some other text.
_CONDITIONAL = re.compile(
    r"\b(if|when(ever)?|unless|except|until|before|after|while|otherwise|by default|usually"
    r"|generally|too many|overuse|excessive\w*|titles?|summar(y|ies)|subject|commits?|snippets?"
    r"|comments?|descriptions?)\b",
    re.I,
)
_QUOTED = re.compile(
    r"""["“]([^"“”]{1,80})["”]|`([^`]{1,80})`|(?<!\w)['‘]([^'‘’]{1,80})['’](?!\w)"""
)
_NOT = r"\b(?:never|do not|don['’]t|must not|should not|shouldn['’]t|avoid|without|no)\b"
_NEGATED = re.compile(r"\b(never|not|avoid)\b|n['’]t\b", re.I)
_USING = rf"{_NOT} (?:ever )?(?:(?:us|includ|add|writ|output|send|put)\w* )?(?:any )?"
_LISTED = r"(?:[\w-]+(?: [\w-]+)?(?:,? or|,) ){0,4}"
_REPLY = r"\b(?:repl(?:y|ies)|respon(?:d|ses?)|answers?|messages?|write|speak|output|keep it)\b"
_COUNT = rf"([0-9][0-9,]{{0,5}}|{'|'.join(_NUMBERS)})"
_AT_MOST = (
    r"(?:under|below|within|at most|up to|(?:no|not|never)(?: \w+)? (?:more|longer) than"
    r"|(?:not|never|n['’]t) exceed|(?:less|fewer) than|max(?:imum)?(?: of)?"
    r"|(?:limit|keep)\w* .{0,30}to)"
)


@dataclass(frozen=True)
class DraftRule:
    id: str
    check: Check
    sentence: str


@dataclass(frozen=True)
class _Pattern:
    id: str
    check: str
    sentence: str
    value: Callable[[re.Match[str]], Any]
    """From the match to the check's value; nothing if the sentence turns out not to fit."""


def _count(found: re.Match[str]) -> int:
    word = next(filter(None, found.groups())).lower()
    return _NUMBERS.get(word) or int(word.replace(",", ""))


def _quoted(found: re.Match[str]) -> list[str]:
    """The quoted phrases that follow the match, up to the one that is offered in their place."""
    rest = re.split(r"[;—]|\b(?:instead|but|say|use|prefer)\b", found.string[found.end() :])[0]
    phrases = ["".join(groups).strip(" ,.…") for groups in _QUOTED.findall(rest)]
    follows = _QUOTED.match(rest.lstrip(" :"))
    return [phrase for phrase in phrases if phrase] if follows else []


def _affirmed(value: Callable[[re.Match[str]], Any]) -> Callable[[re.Match[str]], Any]:
    return lambda found: not _NEGATED.search(found.string[: found.end()]) and value(found)


def _forbids(name: str, thing: str, pattern: str) -> _Pattern:
    return _Pattern(
        f"no-{name}", "not_matches", rf"{_USING}{_LISTED}(?:{thing})\b", lambda _: pattern
    )


def _at_most(unit: str) -> str:
    return rf"{_AT_MOST} {_COUNT} {unit}|{_COUNT} {unit} (?:or (?:less|fewer)|max|at most)"


_PATTERNS = (
    _Pattern("length", "max_words", _at_most("words"), _count),
    _Pattern("length", "min_words", rf"{_REPLY}.*at least {_COUNT} words", _count),
    _Pattern(
        "sentences",
        "not_matches",
        _at_most("sentences?"),
        lambda found: rf"(?s)(?:[.!?]\s+\p{{Lu}}.*?){{{_count(found)}}}",
    ),
    _Pattern(
        "language",
        "language",
        rf"{_REPLY}(?: \w+){{0,4}}? in (?:\w+ )??((?-i:[A-Z][a-z]+))\b(?! or\b| and (?-i:[A-Z]))",
        _affirmed(lambda found: found[1]),
    ),
    _Pattern(
        "json",
        "json_schema",
        rf"{_REPLY}(?: \w+){{0,3}}? (?:in|with|as|be|only)"
        r" (?:(?:an?|only|valid|single|raw) )*JSON\b",
        _affirmed(lambda _: {"type": ["object", "array"]}),
    ),
    _Pattern(
        "opening",
        "starts_with",
        rf"\b(?:start|begin|open) (?:every|each|all|your) (?:\w+ )?{_REPLY} with(?: the \w+)?",
        _affirmed(_quoted),
    ),
    _Pattern(
        "closing",
        "ends_with",
        rf"\b(?:(?:end|close|finish|sign) (?:every|each|all|your) (?:\w+ )?{_REPLY}"
        r"|always (?:end|sign off)) with(?: the \w+)?",
        _affirmed(_quoted),
    ),
    _Pattern("mention", "contains", r"\balways (?:include|mention)(?: the \w+)?", _quoted),
    _Pattern(
        "banned-words",
        "not_contains",
        rf"{_NOT} (?:ever )?(?:(?:say|mention|writ)\w*(?: the \w+| \w+ like)?"
        r"|(?:us\w+ )?(?:the )?(?:word|phrase|term)s?(?: like| such as)?)",
        _quoted,
    ),
    _Pattern(
        "banned-tool",
        "never_calls",
        rf"{_NOT} (?:call|invoke) (?:the )?`?(\w+_\w+)",
        lambda f: f[1],
    ),
    _Pattern(
        "one-tool-call",
        "max_tool_calls",
        r"\b(?:only|at most) (?:\w+ )?(?:one|a single) (?:tool|function)(?: call)?"
        r" (?:at a time|per)",
        lambda _: 1,
    ),
    _forbids("emoji", "emojis?", r"\p{Emoji_Presentation}|\uFE0F"),
    _forbids("markdown", "markdown", r"(?m)^#{1,6} |\*\*[^*\n]+\*\*|```"),
    _forbids("lists", "bullet(?:s| points|ed lists)", r"(?m)^\s*[-*•] "),
    _forbids("links", "links|urls", r"https?://"),
    _forbids("exclamations", "exclamation (?:mark|point)s?", "!"),
    _forbids("dashes", "em[- ]dash(?:es)?", "—"),
    _forbids("apologies", "apologi[sz]e|apologies", r"(?i)\b(sorry|apologi[sz]e|apologies)\b"),
)
# This rule is worded as a condition, yet holds for every reply.
_CALL_OR_TEXT = re.compile(
    r"tool call.{0,40}\bnot (respond|reply|write).{0,30}(simultaneously|same (time|turn|message))",
    re.I,
)


def draft_rules(prompt: str) -> list[DraftRule]:
    """The rules that a prompt states, in its order.

    There are at most `MAX_RULES`, and only English sentences are understood.
    """
    drafts: list[DraftRule] = []
    for sentence in _sentences(prompt):
        for name, check in _checks(sentence):
            if check_problem(check) is None and all(check != draft.check for draft in drafts):
                taken = sum(draft.id.startswith(name) for draft in drafts)
                drafts.append(DraftRule(f"{name}-{taken + 1}" if taken else name, check, sentence))
        if len(drafts) >= MAX_RULES:
            break
    return drafts[:MAX_RULES]


def _sentences(prompt: str) -> Iterator[str]:
    # A line that goes on in lower case was only wrapped.
    text = re.sub(r"(?<=[\w,])\n[ \t]*(?=[a-z\"“])", " ", prose(prompt, keep_spans=True))
    for part in _SENTENCE_END.split(text):
        sentence = " ".join(_BULLET.sub("", part).replace("**", "").split())
        # A value that `init` made up would be frozen into the rule.
        if 0 < len(sentence) <= _MAX_SENTENCE and "EDIT " not in sentence:
            yield sentence


def _checks(sentence: str) -> Iterator[tuple[str, Check]]:
    if _CALL_OR_TEXT.search(sentence):
        yield "call-or-text", Check("no_text_with_tool_call", True)
    for pattern in _PATTERNS:
        found = re.search(pattern.sentence, sentence, re.I)
        if not found or not (value := pattern.value(found)):
            continue
        # "One call at a time, and if you call, do not reply" has its condition in another clause.
        clause = sentence[: found.end()] + re.split(r", and |;", sentence[found.end() :])[0]
        if not _CONDITIONAL.search(_QUOTED.sub("", clause)):
            single = isinstance(value, list) and len(value) == 1
            yield pattern.id, Check(pattern.check, value[0] if single else value)
