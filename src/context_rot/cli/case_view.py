"""Prints one case for `show`. The grading comes last, as the request may run for pages."""

import json

from context_rot.cli.output import say
from context_rot.commands.show import CaseDetails, CaseSide
from context_rot.core.chat import Message, Request
from context_rot.report import wording
from context_rot.report.model import CaseRow
from context_rot.report.summary.probes import expected


def print_requests(shown: CaseDetails) -> None:
    base, head = shown.base, shown.head
    same = base and base.request and head.request and base.request.digest == head.request.digest
    if base and base.request and not same:
        print_request("Base's request", base.request)
    if head.request:
        print_request("Request, on both sides" if same else "Head's request", head.request)


def print_reported(case: CaseRow) -> None:
    say(f"=== Case {case.id}, as the report has it", bold=True)
    say(f"Session:  {case.session}")
    say(f"History:  {wording.placement(case)}")
    say(f"Question: {case.question}")
    say(f"Expected: {case.expected}")
    for side, answer in (("Base", case.base), ("Head", case.head)):
        if answer:
            say(f"\n=== {side}'s reply", bold=True)
            say(answer.reply or "(empty)")
            say(f"Graded: {wording.outcome(answer)}", bold=True)
            for sentence in answer.why:
                say(f"- {sentence}")


def print_case(shown: CaseDetails) -> None:
    base, head, case = shown.base, shown.head, shown.case
    print_requests(shown)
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


def print_request(title: str, request: Request) -> None:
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


def _reply(side: str, asked: CaseSide) -> None:
    say(f"\n=== {side}'s reply" + (f", from {asked.model.label}" if asked.model else ""), bold=True)
    if asked.reply is None or asked.outcome is None:
        say(
            "It is in neither the baseline nor the cache. For a run in CI, download its report"
            " and pass that as `--report`. Otherwise run `context-rot check` first."
        )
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
