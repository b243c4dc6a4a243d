"""What the simulated vendors share."""

import json
import re
import time
from dataclasses import dataclass
from email.utils import formatdate

from context_rot.config.model import Model
from context_rot.core.chat import Usage
from context_rot.core.errors import MeasureError, ModelGoneError, TransientError
from context_rot.core.tokens import estimate_tokens
from tests.support.server import DROP, HANG, Answer, Server

KEY = "synthetic/Key+0123456789abcdef"
VERSION = "simulated-2026-01-01"

EXPECTED = {
    "retry_seconds": TransientError,
    "retry_milliseconds": TransientError,
    "retry_date": TransientError,
    "retry_in_body": TransientError,
    "server_error": TransientError,
    "gateway_page": TransientError,
    "overloaded": TransientError,
    "error_in_200": TransientError,
    "broken_json": TransientError,
    "wrong_shape": TransientError,
    "dropped": TransientError,
    "hang": TransientError,
    "bad_key": MeasureError,
    "no_credit": MeasureError,
    "never_fits": MeasureError,
    "bad_parameter": MeasureError,
    "model_gone": ModelGoneError,
    "overflow": "overflow",
    "refusal": "refused",
    "empty_cut_off": "error",
    "silent_truncation": "done",  # only the usage gives it away, which a later stage checks
}
"""Every fault, with the exception or the `stop` that a provider makes of it."""


@dataclass(frozen=True)
class Asked:
    """A request in no vendor's shape. A call's text is its name, a space and its arguments."""

    turns: list  # (role, text); the roles are system, user, assistant, call and tool
    body: dict

    @property
    def text(self):
        return "\n".join(text for _, text in self.turns)

    @property
    def question(self):
        return next(text for role, text in reversed(self.turns) if role == "user")


@dataclass(frozen=True)
class Said:
    text: str = ""
    calls: tuple = ()  # (name, arguments as an object)
    stop: str = "done"  # or cut_off, refused
    usage: Usage | None = None  # estimated from the request, unless given


class RejectedError(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise RejectedError(complaint)


def require_tool_name(name):
    require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), "tool name does not match the pattern")


def require_object(arguments):
    try:
        value = json.loads(arguments)
    except ValueError:
        value = None
    require(isinstance(value, dict), "arguments must be a JSON object")


def call_turn(name, arguments):
    require_tool_name(name)
    require(isinstance(arguments, dict), "arguments must be an object")
    return "call", f"{name} {json.dumps(arguments, ensure_ascii=False)}"


def text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content or ())


class Vendor:
    """A subclass gives `read`, `reply`, `error`, and in `errors` the vendor's own complaints."""

    provider = name = path = key_env = ""
    suffix = ""  # of the base URL
    extra = ()  # further settings, as pairs
    auth = ("authorization", f"Bearer {KEY}")

    @property
    def env(self):
        return {self.key_env: KEY}

    def settings(self, url):
        """The `model` block of a config."""
        where = {"provider": self.provider, "name": self.name, "base_url": url + self.suffix}
        return {**where, **dict(self.extra)}

    def model(self, url, **changes):
        return Model(**{**self.settings(url), **changes})

    def serve(self, answer=lambda asked: "OK", **options):
        server = Server(lambda call: self._respond(call, answer, server.rejected), **options)
        server.rejected = []
        return server

    def _respond(self, call, answer, rejected):
        if call.headers.get(self.auth[0]) != self.auth[1]:
            return self.fault("bad_key")
        if not re.fullmatch(self.path, call.path):
            return self.fault("model_gone")
        try:
            _require_strict_json(call.json)
            asked = Asked(list(self.read(call.json)), call.json)
        except RejectedError as error:
            rejected.append(str(error))
            return self.error(400, str(error))
        said = answer(asked)
        said = Said(said) if isinstance(said, str) else said
        if not isinstance(said, Said):
            return said
        read = (
            estimate_tokens(asked.text) + 4 * len(asked.turns) + len(_tools_text(asked.body)) // 4
        )
        return Answer(self.reply(said, said.usage or Usage(read, 1 + estimate_tokens(said.text))))

    def fault(self, name, wait=0.01):
        """What to answer with. `wait` is the retry hint, in seconds, where there is one."""

        def limited(headers, message="Too many requests."):
            return Answer(self.error(429, message).body, 429, headers)

        common = {
            "retry_seconds": limited({"Retry-After": str(wait)}),
            "retry_milliseconds": limited(
                {"retry-after-ms": str(wait * 1000), "Retry-After": "99"}
            ),
            "retry_date": limited({"Retry-After": formatdate(time.time() + wait, usegmt=True)}),
            "retry_in_body": limited({}, f"Rate limit reached. Please try again in {wait}s."),
            "server_error": self.error(500, "Something went wrong."),
            "gateway_page": Answer("<h1>Bad Gateway</h1>", 502, {"Content-Type": "text/html"}),
            "overloaded": self.error(503, "The server is overloaded."),
            "error_in_200": Answer({"error": {"message": "The upstream server failed."}}),
            "broken_json": Answer(json.dumps(self.reply(Said("Half"), Usage(9, 9)))[:-9]),
            "wrong_shape": Answer({"status": "ok"}),
            "dropped": DROP,
            "hang": HANG,
            "bad_key": self.error(401, f"Incorrect API key provided: {KEY}"),
            "no_credit": self.error(402, "Payment is required."),
            "never_fits": self.error(429, "Request too large for m on tokens per min: Limit 30000"),
            "bad_parameter": self.error(400, "Unsupported parameter: 'temperature'."),
            "model_gone": self.error(404, "There is no such model."),
            "refusal": Said(stop="refused"),
            "empty_cut_off": Said(stop="cut_off"),
            "silent_truncation": Said("I do not know.", usage=Usage(2048, 5)),
        }
        return {**common, **self.errors(wait)}[name]


def _tools_text(body):
    return json.dumps(body.get("tools") or body.get("toolConfig") or "")


def _require_strict_json(body):
    try:
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise RejectedError("the body is not valid JSON") from None
