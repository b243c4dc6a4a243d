"""The baseline as text: JSON with a line for each case and each line of a prompt."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError

from context_rot.baseline.model import Baseline, Record, WatchedFile
from context_rot.core.errors import InputError, Where
from context_rot.core.redact import redact_secrets
from context_rot.core.untyped_json import map_text
from context_rot.inspection.observation import Observation

BASELINE_VERSION = 1
_CONFLICT = re.compile(r"^(<{7}|={7}|>{7})(\s|$)", re.M)
_RECORD_AGAIN = "Restore it from git, or delete it and run `context-rot baseline`."


def dump_baseline(baseline: Baseline) -> str:
    suites = {name: _record_text(baseline[name]) for name in sorted(baseline)}
    return _object({"version": _line(BASELINE_VERSION), "suites": _object(suites)}) + "\n"


def _record_text(record: Record) -> str:
    summary = {key: _spread(value) for key, value in record.summary.items()}
    # Redacted whole, since a private key runs over several lines.
    sources = {
        path: _spread(redact_secrets(text).split("\n")) for path, text in record.sources.items()
    }
    cases = (
        {"case": name, "request": case.request, **case.reply.to_json()}
        for name, case in sorted(record.cases.items())
    )
    asides = ({"request": key, **reply.to_json()} for key, reply in sorted(record.asides.items()))
    return _object(
        {
            "summary": _object(summary),
            "reference": _spread([asdict(rate) for rate in record.reference]),
            "trend": _spread([asdict(point) for point in record.trend]),
            "tokenizer": _line(record.tokenizer),
            "setup_digest": _line(record.setup_digest),
            "settings": _object({key: _line(value) for key, value in record.settings.items()}),
            "sources": _object(sources),
            "fixture_vars": _object({k: _line(v) for k, v in record.fixture_vars.items()}),
            **({} if record.watched is None else {"watched": _watched_text(record.watched)}),
            "cases_version": _line(record.cases_version),
            "guessable": _spread(list(record.guessable)),
            "cases": _spread(list(cases)),
            "asides": _spread(list(asides)),
            **({"observed": _observed_text(record.observed)} if record.observed else {}),
        }
    )


def _watched_text(files: Mapping[str, WatchedFile]) -> str:
    return _object({path: _line(asdict(files[path])) for path in sorted(files)})


def _observed_text(observed: Observation) -> str:
    data = TypeAdapter(Observation).dump_python(observed, mode="json")
    return _object({key: _spread(value) for key, value in data.items()})


def _line(value: object) -> str:
    return json.dumps(map_text(value, redact_secrets), ensure_ascii=False)


def _spread(value: object) -> str:
    return _block("[]", map(_line, value)) if isinstance(value, list) else _line(value)


def _object(texts: Mapping[str, str]) -> str:
    return _block("{}", (f"{json.dumps(k, ensure_ascii=False)}: {v}" for k, v in texts.items()))


def _block(brackets: str, items: Iterable[str]) -> str:
    body = ",\n".join(items).replace("\n", "\n  ")
    return f"{brackets[0]}\n  {body}\n{brackets[1]}" if body else brackets


def parse_baseline(text: str, path: str) -> Baseline:
    if marker := _CONFLICT.search(text):
        raise InputError(
            Where(path, text.count("\n", 0, marker.start()) + 1),
            "the baseline holds a merge conflict",
            "Take either side whole (`git checkout --theirs`), then run `context-rot baseline`.",
        )
    try:
        data = json.loads(text)
        if int(data["version"]) > BASELINE_VERSION:
            raise InputError(
                path,
                f"the baseline has format version {data['version']}, from a newer context-rot",
                "Upgrade context-rot to read it.",
            )
        return TypeAdapter(dict[str, Record]).validate_python(data["suites"])
    except json.JSONDecodeError as error:
        where = Where(path, error.lineno)
        raise InputError(where, f"the baseline is not JSON ({error.msg})", _RECORD_AGAIN) from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
    raise InputError(path, f"the baseline is damaged ({cause})", _RECORD_AGAIN)
