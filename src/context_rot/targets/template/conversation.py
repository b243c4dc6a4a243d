"""A conversation with a prompt template. The history is kept here, as an application would."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from context_rot.cases.model import Slot
from context_rot.config.model import Model
from context_rot.core.chat import Message, Reply, Request
from context_rot.core.golden import Probe
from context_rot.core.tasks import together
from context_rot.targets.target import Answered, Call, Respond, Turn
from context_rot.targets.template.compaction import Compacted
from context_rot.targets.template.tool_results import answer_call

if TYPE_CHECKING:
    from context_rot.targets.template.target import TemplateTarget

# After so many rounds of tool calls in one turn, the user speaks again.
MOST_TOOL_ROUNDS = 4


class TemplateConversation:
    def __init__(self, target: "TemplateTarget", slot: Slot, respond: Respond) -> None:
        self._target = target
        self._slot = slot
        self._respond = respond
        self._history: list[Message] = []
        self._summaries: dict[str, Reply] = {}
        self._live = False

    async def replay(self, history: Sequence[Message]) -> list[Answered]:
        self._history += history
        return (await self._compact())[1] if self._target.setup.history.summarize else []

    async def ask(self, probes: Sequence[Probe]) -> list[Turn]:
        compacted, summaries = await self._compact()

        async def answer(request: Request) -> Turn:
            if self._live and not (self._target.trims or self._target.setup.reminder):
                # The next turn will repeat all of this history, so the vendor may cache it.
                request = replace(request, shared=len(request.messages) - 1)
            call = Call(self._target.setup.model, request)
            if compacted.failure:
                return Turn(call, compacted.failure, summaries)
            reply = await self._respond(call)
            return Turn(call, reply, [*summaries, (call, reply)])

        requests = self._target.requests(self._slot, self._history, compacted.history, probes)
        return await together(map(answer, requests))

    async def say(self, message: Message, recorded: Sequence[Message]) -> Turn:
        self._live = True
        (turn,) = await self.ask([Probe("turn", message.text, documents=message.documents)])
        call, added, rounds = turn.main, [message], 0
        while turn.reply.stop not in ("error", "overflow"):
            logs = (recorded, self._slot.session.messages)
            latest = (turn.reply.message, *(answer_call(c, *logs) for c in turn.reply.calls))
            added += latest
            if not turn.reply.calls or rounds == MOST_TOOL_ROUNDS:
                self._history += added
                return replace(turn, added=added)
            rounds += 1
            request = replace(call.request, messages=call.request.messages + latest)
            call = replace(call, request=request)
            reply = await self._respond(call)
            turn = replace(turn, reply=reply, calls=[*turn.calls, (call, reply)])
        return turn

    async def _compact(self) -> tuple[Compacted, list[Answered]]:
        """The history once it is summarised, and the summaries that were not made before."""
        made: list[Answered] = []

        async def summarise(model: Model, request: Request) -> Reply:
            if (reply := self._summaries.get(request.digest)) is None:
                call = Call(model, request, main=False)
                reply = await self._respond(call)
                made.append((call, reply))
                if reply.stop != "error":
                    self._summaries[request.digest] = reply
            return reply

        return await self._target.compact(self._slot, self._history, summarise), made
