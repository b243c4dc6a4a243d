"""Tells a tool that a request forces in order to get structured output from one that acts.

Most frameworks send the same request for both, so a name's style proves nothing: `Checkout` may be
a class to fill or a payment. A tool counts as a format only if a framework has marked it so, or if
every word of its name is about one.
"""

import re
from collections.abc import Sequence

from context_rot.core.chat import Tool

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]")
_STOCK_NAME = re.compile(
    r"final_result_\w+"  # Pydantic AI, with several types of output
    r"|json_tool_call"  # LiteLLM
    r"|Patch(?:Doc|FunctionErrors|FunctionName)"  # trustcall
    r"|record_summary"  # Anthropic's example of JSON output
)
_STOCK_DESCRIPTION = re.compile(
    r"Correctly extracted `\w+` with all the required parameters"  # Instructor
    r"|(?:\w+: )?The final response which ends this conversation"  # Pydantic AI
    r"|Respond with a JSON object"  # Vercel AI SDK
    r"|Tool for extracting structured output"  # LangChain.js
)
_OUTPUTS = (
    "json output result answer response respond reply format formatter schema extract extraction"
    " classify classification category label route router intent topic language sentiment verdict"
    " decision grade score evaluation analysis relevance safety moderation guard guardrail summary"
    " summarize title fact entity entities"
)
_QUALIFIERS = (
    "final structured extracted model agent assistant user chat conversation query question"
    " document hallucination input text check"
)
_ACTIONS = (
    "add apply approve book buy call cancel charge close create delete deploy drop edit email"
    " escalate execute forward insert issue modify notify open pay place post publish purchase push"
    " put refund remove reset run save schedule send set store submit transfer trigger update"
    " upload wire write"
)
_LOOKUPS = "check fetch find get list look lookup patch query read retrieve search"
_ANSWER = re.compile(r"final|answer|respon|result|output|reply|^(?:done|finish|extract-\d+)$", re.I)


def answer_tool(tools: Sequence[Tool]) -> Tool | None:
    """Of the tools that a call offers, the likeliest to hold the reply.

    It is named for an answer, or else as a class is. That does not make it safe to call.
    """
    others = [tool for tool in tools if not _among(_words(tool.name)[:1], _LOOKUPS)]
    if named := [tool for tool in others if _ANSWER.search(tool.name)]:
        return max(named, key=only_formats_a_reply)
    classes = (tool for tool in others if tool.name[:1].isupper())
    return next((tool for tool in classes if not _among(_words(tool.name)[:1], _ACTIONS)), None)


def has_stock_description(tool: Tool) -> bool:
    return bool(_STOCK_DESCRIPTION.match(tool.description))


def only_formats_a_reply(tool: Tool) -> bool:
    if has_stock_description(tool):
        return True
    if _among(_words(tool.description)[:1], _ACTIONS):  # `reply` may "Send an e-mail"
        return False
    words = _words(tool.name)
    outputs, qualifiers = _among(words, _OUTPUTS), _among(words, _QUALIFIERS)
    return bool(_STOCK_NAME.fullmatch(tool.name)) or 0 < outputs == len(words) - qualifiers


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def _among(words: list[str], known: str) -> int:
    """How many of the words are known, with or without an `s`."""
    return sum(not {word, word.removesuffix("s")}.isdisjoint(known.split()) for word in words)
