import asyncio
import json

from context_rot.core.chat import Reply, ToolCall
from context_rot.grading import grade


class ScriptedJudge:
    """Gives the same answer to every request, and keeps the requests."""

    def __init__(self, answer):
        self.answer = answer if isinstance(answer, Reply) else Reply(answer)
        self.requests = []

    async def __call__(self, request):
        self.requests.append(request)
        return self.answer


async def _no_judge(_request):
    raise AssertionError("the judge was called")


def graded(probe, reply, rules=(), judge=_no_judge):
    reply = Reply(reply) if isinstance(reply, str) else reply
    return asyncio.run(grade(probe, rules, reply, judge))


def calling(tool, text="", **args):
    return Reply(text, (ToolCall("1", tool, json.dumps(args)),))
