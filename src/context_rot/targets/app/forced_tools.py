"""Tells a tool that a request forces in order to get structured output from one that acts.

They look alike in a request, apart from their names. So a forced tool is called only if the config
lists it, or if it is named like a reply's format.
"""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OUTPUTS = (
    "json output final result answer response respond reply format formatter structured schema"
    " extract extraction classify classification category label route router intent topic language"
    " sentiment verdict decision grade score evaluation analysis relevance safety moderation guard"
    " guardrail summary summarize title facts entities"
)
# These act on anything else, but vendors' own examples have names such as `record_summary`.
_GIVING = "create log make mark record set submit"
_ACTIONS = (
    "add apply approve book buy call cancel charge close delete deploy drop edit email escalate"
    " exec execute forward insert issue modify notify open pay place post publish purchase push put"
    " refund remove reset run save schedule send store transfer trigger update upload upsert write"
)


def only_formats_a_reply(name: str) -> bool:
    """Frameworks name such a tool after its purpose, or after the class that it fills."""
    words = {word.lower() for word in _WORD.findall(name)}
    if not words.isdisjoint(_ACTIONS.split()):
        return name == "json_tool_call"  # LiteLLM's
    is_class = (
        name[:1].isupper() and name.isalnum() and words.isdisjoint(["tool", *_GIVING.split()])
    )
    return is_class or not words.isdisjoint(_OUTPUTS.split())
