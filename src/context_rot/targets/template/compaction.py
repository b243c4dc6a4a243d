"""The `summarize` policy, which summarises whenever the history passes its limit."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from context_rot.config.setup import Summarize
from context_rot.core.chat import Message, Reply, Request, split_exchanges
from context_rot.core.tokens import Tokenizer
from context_rot.targets.template.trimming import keep_last

INSTRUCTIONS = (
    "Summarise the conversation that you are given, for an assistant who must carry it on and"
    " will see nothing else of it. Keep every name, number and code, each decision and standing"
    " instruction, and the latest value of whatever changed. Reply with the summary alone."
)


@dataclass(frozen=True)
class Compacted:
    history: Sequence[Message]
    failure: Reply | None = None
    """A summary that could not be had stands for the case's reply."""


async def compact(
    history: Sequence[Message],
    policy: Summarize,
    tokenizer: Tokenizer,
    summarise: Callable[[Sequence[Message]], Awaitable[Reply]],
) -> Compacted:
    summary: list[Message] = []
    live: list[Message] = []
    tokens = 0
    for exchange in split_exchanges(history):
        live += exchange
        tokens += tokenizer.messages(exchange)
        if tokens <= policy.at:
            continue
        kept = keep_last(live, policy.keep, tokenizer)
        if len(kept) == len(live):
            continue  # a summary as long as the limit must not be redone on every turn
        reply = await summarise([*summary, *live[: len(live) - len(kept)]])
        if reply.stop in ("error", "overflow"):
            failure = Reply(stop=reply.stop, detail=f"the summariser: {reply.detail}")
            return Compacted((), failure)
        summary = [
            Message("user", f"Summary of our conversation so far:\n{reply.text.strip()}"),
            Message("assistant", "Understood."),
        ]
        live = list(kept)
        tokens = tokenizer.messages([*summary, *live])
    return Compacted([*summary, *live])


def summary_request(instructions: str, older: Sequence[Message]) -> Request:
    """As one text, so that the summariser needs no tools and does not simply carry on."""
    transcript = "\n\n".join(f"{message.role}: {message.content}" for message in older)
    closing = "That is the end of the conversation. Write the summary now."
    return Request((Message("system", instructions), Message("user", f"{transcript}\n\n{closing}")))
