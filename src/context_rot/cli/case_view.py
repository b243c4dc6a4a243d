"""One case, for the terminal. The grading comes last, after a request that may run for pages."""

import json

from context_rot.cli.output import say
from context_rot.core.chat import Message, Request
from context_rot.runs.show import Asked, Shown
from context_rot.summary.probes import expected


def print_case(shown: Shown) -> None:
    base, head, case = shown.base, shown.head, shown.case
    same = base and base.request and head.request and base.request.digest == head.request.digest
    if base and base.request and not same:
        _request("Base's request", base.request)
    if head.request:
        _request("Request, on both sides" if same else "Head's request", head.request)
    say(f"=== Case {shown.id}", bold=True)
    say(f"Session:  {case.context.slot.session.name}")
    depth = case.context.depths.get(case.probe.id)
    where = "" if depth is None else f", evidence {depth:.0%} of the way in"
    say(f"History:  {case.context.tokens:,} tokens{where}")
    say(f"Question: {case.probe.ask}")
    say(f"Expected: {expected(case.probe)}")
    if base:
        _reply("Base", base)
    _reply("Head", head)


def _request(title: str, request: Request) -> None:
    say(f"=== {title}", bold=True)
    for tool in request.tools:
        say(f"--- tool declared: {tool.name}", bold=True)
        say(f"{tool.description} {json.dumps(tool.parameters, ensure_ascii=False)}".strip())
    for message in request.messages:
        say(f"--- {message.role}", bold=True)
        say(_body(message))
    say()


def _body(message: Message) -> str:
    calls = [f"[calls {call.name} {call.arguments}]" for call in message.calls]
    return "\n".join(filter(None, (message.text, *calls)))


def _reply(side: str, asked: Asked) -> None:
    say(f"\n=== {side}'s reply" + (f", from {asked.model.label}" if asked.model else ""), bold=True)
    if asked.reply is None or asked.outcome is None:
        say("It is in neither the baseline nor the cache. Run `context-rot check` first.")
        return
    say(_body(asked.reply.message) or "(empty)")
    outcome = asked.outcome
    grades: list[str] = (
        [] if outcome.recall is None and outcome.reason == "right" else [outcome.reason]
    )
    if outcome.adherence is not None:
        grades.append("keeps its rules" if outcome.adherence else "breaks a rule")
    say(f"Graded: {', '.join(grades).replace('_', ' ') or 'nothing applies'}", bold=True)
    for sentence in outcome.why:
        say(f"- {sentence}")
