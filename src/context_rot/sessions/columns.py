"""Works out which columns of a row hold its conversation, its time and its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from context_rot.config.columns import Columns
from context_rot.sessions.roles import folded

_ID = "(id|sid|uuid|guid|key|ref|no|nr|number)"
_TEXT = "(message|msg|text|content|input|output|query|question|prompt|utterance|turn|said)"
_OTHER_THINGS = (
    "parent|model|prompt|request|response|trace|span|run|tool|agent|sender|author|user"
    "|customer|.*(conversation|conv|thread|chat|session)"
)
_PLACE = "(index|idx|no|num|number|order|seq|position)"
_PERSON = "(user|customer|visitor|contact|client)"
_ANSWER = "(response|answer|reply|completion|output)"

# For each purpose, the usual names from the most to the least certain, without case or separators.
_USUAL = {
    "conversation": (
        f".*(conversation|conv|convo|dialog|dialogue|thread){_ID}",
        f".*(chat|transcript|topic|messagetree){_ID}",
        f".*session{_ID}",
        "conversation|conv|convo|dialog|dialogue|thread|chat|session",
        f"(ticket|case|room|channel|discussion){_ID}|ticket|threadts",
    ),
    "person": (f"{_PERSON}{_ID}|username|{_PERSON}?(email|phone(number)?)",),
    "time": (
        # A joined table has the conversation's time too.
        "(message|msg)(created|sent)?(at|timestamp|datetime)(utc|ms)?",
        "(message)?(created|create|creation|sent)(at|on|time|date|timestamp|datetime)?(utc|ms)?",
        "(event|message|request|log)?(timestamp|datetime|dateandtime)(utc|ms|iso)?|ts|when|at"
        "|(created|event|message)ts|(unix|epoch)(time|timestamp|ts)?(ms)?",
        "(inserted|logged|received|started|start|send|event|message|entry|posted|recorded|added"
        "|asked|submitted|occurred|request|requested|question|query)(at|on|time|date)(utc)?"
        "|(date|time)(created|sent|added|generated)",
        "date(utc)?|day",
        "time(utc)?",
        "updatedat|.+(timestamp|datetime)(utc|ms)?",
    ),
    "position": (
        f"(message|msg){_PLACE}|(seq|sequence)({_PLACE}|id)?|position",
        f"(turn|step|exchange){_PLACE}",
        "turn|turnid|step|ordinal|(sort)?order",
        "index|idx",
    ),
    "turn": (f"(turn|exchange){_PLACE}|turn|turnid",),
    # A column such as `visit_id` may turn out to name conversations, if its values repeat.
    "id": (f"(message|msg){_ID}", "id|uuid", f"(?!{_OTHER_THINGS}).+id"),
    # These name a conversation in some logs, and one exchange in others.
    "interaction": (f"(interaction|visit){_ID}", f"(call|exchange){_ID}|sid|cid"),
    "parent": (f"parent(message)?{_ID}",),
    "role": (
        "(message|sender|author|speaker)?role",
        "(sender|author|speaker|message|participant|actor|user|from|event)type",
        "sender|speaker|author|from|who|actor|participant|party|sentby",
        "type|kind|direction|source|origin|user|name",
    ),
    "by_user": ("(is|from|isfrom|iscreatedby)(user|human|customer)(message)?|inbound",),
    "by_assistant": ("(is|from|isfrom)(bot|ai|assistant|agent|me)(message)?",),
    "content": (
        "parts",
        "(message)?content",
        "(message|msg)?(text|body)|message(data|json)?|msg|utterance|said",
        "value|data|payload|mes|transcript|output",
    ),
    "user": (
        f"(user|human|customer|client|visitor){_TEXT}",
        "(question|query|prompt|input|instruction|request)(text)?",
        "message|msg|text|content|utterance",
        "user|human|customer|inputs",
    ),
    "assistant": (
        f"(assistant|ai|bot|chatbot|model|agent|llm|gpt)({_TEXT}|{_ANSWER})",
        f"{_ANSWER}(text|message|content)?|generatedtext",
        "assistant|ai|bot|chatbot|gpt|agent|outputs",
    ),
    "tool_call_id": ("toolcallid|callid",),
    "tool_calls": ("toolcalls|intermediatesteps",),
    "tool_results": ("toolresults",),
    "tool_name": ("(tool|function)name|tool",),
    "tool_input": ("(tool|function)?(args|arguments)|toolinput",),
    "tool_output": ("(tool|function)(output|result|response)",),
    "title": ("(conversation|chat|thread|session)?title",),
}
_PATTERNS = {purpose: tuple(map(re.compile, names)) for purpose, names in _USUAL.items()}
_NAMED = ("conversation", "time", "role", "content", "user", "assistant")
_EDITED = ("updated", "modified", "last", "feedback", "rating")
_TEXTS = ("content", "user", "assistant")
# Analytics tools put an event's own fields under a prefix, and reports a zone after a time.
_AROUND_A_NAME = re.compile(
    r"\A(\w*properties|fields|_source|jsonPayload)\.| ?[(\[]([A-Z]{1,3}T|(UTC|GMT|\w+/).*)[)\]]\Z"
)
METADATA = ("metadata", "meta", "extra")
NO_VALUE = ("null", "None", "nan", "NaN", "NA", "N/A", "<NA>", "undefined")
"""How exports spell a missing value. In a text column, someone may have said it."""


@dataclass(frozen=True)
class Layout:
    """The columns that could serve each purpose, the likeliest first."""

    columns: dict[str, tuple[str, ...]]
    rivals: dict[str, tuple[str, ...]]
    """For a text, the columns that are equally likely, if there are several."""
    clock: str
    """A column with the time of day, beside one with the date."""
    time_is_named: bool
    time_is_of_edit: bool

    def first(self, purpose: str) -> str:
        return next(iter(self.columns[purpose]), "")

    @property
    def has_message(self) -> bool:
        speaker = any(self.columns[purpose] for purpose in ("role", "by_user", "by_assistant"))
        return speaker and bool(self.columns["content"])

    @property
    def has_exchange(self) -> bool:
        return bool(self.columns["user"] and self.columns["assistant"])


@lru_cache(maxsize=256)
def layout_of(names: tuple[str, ...], named: Columns) -> Layout:
    """The layout of rows with these columns. A column that is named wins over the usual ones."""
    given = {purpose: find_column(names, getattr(named, purpose)) for purpose in _NAMED}
    free = [name for name in names if name not in given.values()]
    tables = {name.rpartition(".")[0] for name in names}  # As in `messages.role`.
    table = len(tables.pop()) if len(tables) == 1 else 0
    plain = {name: folded(_AROUND_A_NAME.sub("", name[table:])) for name in free}
    columns: dict[str, tuple[str, ...]] = {}
    rivals = {}
    for purpose, patterns in _PATTERNS.items():
        if name := given.get(purpose):
            columns[purpose] = (name,)
            continue
        ranks = [[n for n in free if pattern.fullmatch(plain[n])] for pattern in patterns]
        columns[purpose] = tuple(dict.fromkeys(name for rank in ranks for name in rank))
        if purpose in _TEXTS and (best := next(filter(None, ranks), []))[1:]:
            rivals[purpose] = tuple(best)
    times = {plain.get(name, folded(name)).removesuffix("utc"): name for name in columns["time"]}
    best_time = next(iter(times), "")
    clock = times.get("time", "") if best_time in ("date", "day") else ""
    is_named = bool(given["time"])
    return Layout(columns, rivals, clock, is_named, best_time.startswith(_EDITED) and not is_named)


def find_column(names: Sequence[str], wanted: str | None) -> str | None:
    if not wanted or wanted in names:
        return wanted or None
    return next((name for name in names if folded(name) == folded(wanted) != ""), None)


def missing_columns(names: Sequence[str], named: Columns) -> dict[str, str]:
    """The named columns that these lack, by purpose."""
    wanted = {purpose: getattr(named, purpose) for purpose in _NAMED}
    return {key: name for key, name in wanted.items() if name and not find_column(names, name)}
