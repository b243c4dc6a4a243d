"""Reads an error out of a response: its codes, and its words without what it echoes."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, dig, too_deep

# Fields in which vendors repeat the request, or what the model wrote.
_ECHO_FIELDS = "failed_generation|flagged_input|input|body|request|messages|content"
_ECHO = re.compile(rf"""\\*["'](?:{_ECHO_FIELDS})\\*["'] ?:|input_value=""")
_CODE_FIELDS = "code|type|status|reason|error_code|error_type|limit_source|quotaId|__type"
# Matches JSON at any depth of quoting, since gateways relay an error inside their own message.
_CODE = re.compile(rf"""["'](?:{_CODE_FIELDS})\\*["'] ?: ?\\*["']([\w.-]{{1,120}})""")
_QUOTED = re.compile(r"""(?<!\w)(["'`])((?:(?!\1).){1,200}+)\1""")
_AROUND = 24
_LONGEST_TEXT = 20_000
_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class ApiError:
    status: int
    """From the body, when the error came inside a success."""
    message: str
    """For the user."""
    text: str
    """The message and details, without the fields that echo. For matching only."""
    codes: tuple[str, ...]
    headers: Mapping[str, str]
    after_success: bool

    def says(self, pattern: str, sent: str) -> bool:
        """Whether `pattern` is in the vendor's own words, rather than quoted from `sent`."""
        found = re.finditer(pattern, self.text, re.I)
        return any(not self._echoes(*match.span(), sent) for match in found)

    def _echoes(self, start: int, end: int, sent: str) -> bool:
        text, half = self.text, _AROUND // 2
        spans = [(start - _AROUND, end), (start - half, end + half), (start, end + _AROUND)]
        passages = [text[a:b] for a, b in spans if a >= 0 and b <= len(text)]
        quotes = (q for q in _QUOTED.finditer(text) if q.start() < start and end < q.end())
        passages += [quoted[2] for quoted in quotes if " " in quoted[2]]
        return any(passage in sent for passage in passages)

    @property
    def wait(self) -> float | None:
        """Seconds to wait, from the most exact hint that the server gave."""
        after = self.headers.get("retry-after", "")
        in_body = re.search(
            r"(?:retryDelay\W{1,8}|(?:try again|retry) (?:in|after) )"
            r"(?:(\d{1,9})m(?=\d))?([\d.]+) ?(ms|s)",
            self.text,
            re.I,
        )
        in_ms = _number(self.headers.get("retry-after-ms", ""))
        hints = [in_ms / 1000, _number(after), _until(after)]
        if in_body:
            scale = 1000 if in_body[3] == "ms" else 1
            hints.append(60 * float(in_body[1] or 0) + _number(in_body[2]) / scale)
        return next((max(hint, 0.0) for hint in hints if math.isfinite(hint)), None)


def find_error(status: int, headers: Mapping[str, str], text: str, body: Any) -> ApiError | None:
    """The error in a response, if it holds one. `body` is `text` parsed, or None."""
    error = _error_in(body[0] if isinstance(body, list) and body else body)
    success = 200 <= status < 300
    if success and not error:
        return None
    error = error or body
    if not error or too_deep(error):
        error = text
    if success:
        code = str(as_dict(error).get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else status
    fields = list(_fields("", error))
    own = "\n".join(f"{name}: {value}" for name, value in fields)[:_LONGEST_TEXT]
    codes = [value for name, value in fields if re.fullmatch(_CODE_FIELDS, name)]
    message = _message_of(error) or json.dumps(error)
    return ApiError(status, message, own, (*codes, *_CODE.findall(own)), headers, success)


def quote(text: str) -> str:
    """One short printable line. Scrub first: half a secret would no longer be recognised."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[:5_000]).split())
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + "…"


def _error_in(body: Any) -> Any:
    if not isinstance(body, dict):
        return None
    if body.get("object") == "error":
        return body
    choice = as_dict(next(iter(as_list(body.get("choices"))), None))
    return body.get("error") or choice.get("error")


def _fields(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Each name and value in an error, up to where it begins to echo."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if not re.fullmatch(_ECHO_FIELDS, key):
                yield from _fields(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(name, inner)
    elif value is not None:
        yield name, _ECHO.split(str(value)[:_LONGEST_TEXT], maxsplit=1)[0]


def _message_of(error: Any) -> str:
    if not isinstance(error, dict):
        return error if isinstance(error, str) else ""
    # OpenRouter's own message says only that the vendor behind it failed.
    relayed = dig(error, "metadata", "raw")
    texts = (error.get("message"), error.get("Message"), error.get("detail"), relayed)
    return " ".join(text for text in texts if isinstance(text, str))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _until(date: str) -> float:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parsed = parsedate_tz(date)
        return mktime_tz(parsed) - time.time() if parsed else math.nan
    except (ValueError, OverflowError):
        return math.nan
