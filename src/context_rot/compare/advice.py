"""Recommends a variant, if the results support one, and writes its config."""

import io
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML

from context_rot.compare.model import Advice, Entry
from context_rot.compare.remedies import spell_tokens
from context_rot.core.units import format_tokens
from context_rot.core.untyped_json import as_dict, dig
from context_rot.report import tables, wording
from context_rot.report.text import ticked

# A smaller saving is within the noise of the replies' lengths.
_LEAST_SAVING = 0.05
_HEADROOM = 1.1
_OVERRIDES = ("name", "params")


def advise(suite: str, current: Entry, variants: Sequence[Entry], is_app: bool) -> Advice:
    if not any(variant.measured for variant in variants):
        return Advice("No variant could be measured.")
    holding = sorted((v for v in variants if v.status in ("better", "holds")), key=_cost)
    worthwhile = [v for v in holding if v.status == "better" or _cheaper(v, current)]
    rival = worthwhile[0] if worthwhile else current
    unclear = [v for v in variants if v.status == "unclear"]
    more = tuple(_more_samples([v for v in unclear if not worthwhile or _cheaper(v, rival)]))
    if worthwhile:
        return _recommend(suite, current, worthwhile, more, is_app)
    if holding:
        return Advice("Keep the current setup: what holds recall is no cheaper.", more)
    if unclear:
        return Advice("No winner yet: no variant is shown to hold recall.", more)
    if any(variant.status == "worse" for variant in variants):
        return Advice("Keep the current setup: no variant holds up as well.")
    return Advice("Nothing to choose: no variant changes a request at these lengths.")


def _cost(entry: Entry) -> float:
    """A session's cost. It is infinite for a setup that overflows, which never finishes one."""
    overflows = entry.measured and any(row.overflows.head for row in entry.measured.lengths)
    return math.inf if overflows or entry.session_cost is None else entry.session_cost


def _cheaper(one: Entry, other: Entry) -> bool:
    return _cost(one) < _cost(other) * (1 - _LEAST_SAVING)


def _more_samples(unclear: Sequence[Entry]) -> Iterator[str]:
    for entry in sorted(unclear, key=_cost):
        if entry.standing and (needed := entry.standing.samples_needed):
            yield f"{ticked(entry.name)} needs more samples: try `--samples {needed}`."
        elif entry.standing and entry.standing.bounds:
            yield f"{ticked(entry.name)} is doubtful: only more samples could clear it."


def _recommend(
    suite: str, current: Entry, worthwhile: Sequence[Entry], more: Sequence[str], is_app: bool
) -> Advice:
    winner, *others = worthwhile
    limit = _round_up(winner.largest_request * _HEADROOM)
    name = ticked(winner.name)
    if _cheaper(winner, current):
        headline = f"{name} is the cheapest variant that holds recall."
    else:
        headline = f"{name} is the cheapest variant that improves recall."
    reasons = [*_gains(current, winner), *_alternatives(winner, others), *more]
    if is_app:
        keys, steps = _for_application(winner)
        return Advice(headline, (*reasons, *steps), winner.name, None, _snippet(suite, keys))
    reasons += (
        f"The config only describes your application, so {name} must still be built into it.",
        "Once it is, set these keys in the config. `max_request_tokens` is its largest request"
        " here and a tenth more, so that `check` notices if requests grow.",
    )
    keys = {**winner.changes, "budget": {"max_request_tokens": spell_tokens(limit)}}
    return Advice(headline, tuple(reasons), winner.name, limit, _snippet(suite, keys))


def _for_application(winner: Entry) -> tuple[dict[str, Any], list[str]]:
    """The keys to merge into the suite, and the steps that adopt the winner."""
    keys, steps = dict(winner.changes), []
    if env := dig(keys, "app", "env"):
        steps.append(f"Set {', '.join(map(ticked, env))} where your application is deployed.")
    # Left in the config, these would hide from `check` every later change of them in the code.
    model = as_dict(keys.get("model"))
    if overridden := [ticked(f"model.{key}") for key in _OVERRIDES if key in model]:
        steps.append(
            f"Put the variant's {' and '.join(overridden)} in your application's code. In the"
            " config, that would change only the test."
        )
        del keys["model"]
    if keys:
        steps.append("Merge these keys into the suite, so that `check` tests what you ship.")
    return keys, steps


def _gains(current: Entry, winner: Entry) -> Iterator[str]:
    if not (winner.standing and winner.measured and current.measured):
        return
    new, old = winner.measured, current.measured
    reach, was = (
        wording.format_effective(side, side.effective_context.head) for side in (new, old)
    )
    yield f"{winner.standing.reason} Its effective context is {reach}; the current one is {was}."
    if math.isfinite(_cost(winner) + _cost(current)):
        show, unit = tables.cost_format(new.cost_unit), "" if new.cost_unit == "usd" else " tokens"
        yield (
            f"A session that grows to {format_tokens(new.lengths[-1].length)} takes"
            f" {show(_cost(winner))}{unit} in place of {show(_cost(current))}."
        )
    if new.cost_unit == "tokens" and new.model != old.model:
        yield "A price is unknown, so cost is in tokens, which two models may bill differently."


def _alternatives(winner: Entry, others: Sequence[Entry]) -> Iterator[str]:
    for other in others:
        if other.status == "better" and winner.status != "better":
            yield f"{ticked(other.name)} costs more, but also recalls more than the current setup."
        elif not _cheaper(winner, other):
            yield f"{ticked(other.name)} holds recall too, at much the same cost."


def _round_up(tokens: float) -> int:
    """To two significant digits."""
    step: int = 10 ** max(len(str(math.ceil(tokens))) - 2, 0)
    return math.ceil(tokens / step) * step


def _snippet(suite: str, keys: Mapping[str, Any]) -> str:
    if not keys:
        return ""
    writer, text = YAML(), io.StringIO()
    writer.allow_unicode = False  # so that no terminal or log can alter what is copied
    writer.dump(json.loads(json.dumps({"suites": {suite: keys}})), text)
    return text.getvalue()
