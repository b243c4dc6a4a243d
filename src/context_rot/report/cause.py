"""Says which part of a change causes its loss, and what to do about that part."""

from context_rot.core.redact import redact_credentials
from context_rot.core.units import count_of
from context_rot.gate.cause import BisectionResult
from context_rot.report.model import Cause
from context_rot.report.text import ticked
from context_rot.targets.parts import Part

_SHOWN = 4
_NAMES = {
    "model": "the change of model",
    "params": "the change of `model.params`",
    "app": "the change to the suite's settings",
}
_ADVICE = {
    "edit": "Undo or reword that edit",
    "file": "Undo or mend the change to that file",
    "app": "Restore those settings",
    "model": "Keep the base's model, or try others with `context-rot compare`",
    "params": "Restore those parameters",
    "history": "Let the history policy keep more, or try others with `context-rot compare`",
}


def describe_cause(found: BisectionResult[Part], total: int, commit: str | None = None) -> Cause:
    """Put a bisection's result into words.

    `total` is the number of parts in the whole change. `commit` brought all that were found.
    """
    since = f" It came with commit {ticked(redact_credentials(commit))}." if commit else ""
    first, *more = found.parts
    place = (first.where.path, first.where.line)
    if not more:
        how = (
            "It is all that changes" if total == 1 else f"Of {total} parts, it shows the loss alone"
        )
        also = " The rest of the change loses too." if found.others_too else ""
        advice = _ADVICE.get(first.kind, f"Restore `{first.kind}`")
        return Cause(f"{_name(first)}. {how}.{since}{also}", advice, *place, found=True)
    names = "; ".join(map(_name, found.parts[:_SHOWN]))
    names += f"; and {len(found.parts) - _SHOWN} more" if len(found.parts) > _SHOWN else ""
    if found.finished:
        message = f"no single part of the change shows the loss. Together these do: {names}."
    else:
        message = f"not narrowed to one part within the search's limits. It is among: {names}."
    split = "Split the change and check its parts one at a time"
    return Cause(message + since, "Undo or mend those parts" if found.finished else split, *place)


def _name(part: Part) -> str:
    if part.kind == "file":
        return f"the change to {ticked(part.where.path)}"
    if part.kind != "edit":
        return _NAMES.get(part.kind, f"the change of `{part.kind}`")
    what = "the edit" if part.new else "the removal"
    others = sum(bool(line.strip()) for line in part.new) - 1
    more = f" and {count_of(others, 'other line')}" if others > 0 else ""
    quoted = f" ({ticked(redact_credentials(part.text), 100)}{more})" if part.text else ""
    return f"{what} at {ticked(str(part.where))}{quoted}"
