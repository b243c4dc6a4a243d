"""Keys and tokens that their shape alone gives away, and the placeholders that hide them.

A placeholder holds a short digest of its key. So a stored text can be made whole again from any
other text that holds the key, and from nothing else.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from context_rot.core.chat import Reply, Request

# In JSON text a word may follow an escape such as `\n`, whose letter is no part of the word.
AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})"
_EDGE = rf"(?:(?<![\w\\-])|{AFTER_ESCAPE})"
# Tells a key from words such as `sk-learn-is-a-python-library`.
_NOT_WORDS = r"(?=[a-z_-]{0,60}[A-Z0-9])(?=[\w-]{0,60}[A-Za-z0-9]{16}|(?:ant|proj|or|lf|svcacct)-)"

# What a key starts with, and the pattern of the rest.
_KEY_SHAPES = {
    "sk-": rf"{_NOT_WORDS}[\w-]{{20,}}",
    "sk_live_ sk_test_ rk_live_ rk_test_": r"[A-Za-z0-9]{16,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ hf_ gsk_ npm_ r8_ whsec_ shpat_ dop_v1_": r"[A-Za-z0-9]{30,}",
    "xai- pplx- tvly-": r"[A-Za-z0-9]{30,}",
    "github_pat_ lsv2_pt_ lsv2_sk_": r"\w{30,}",
    "glpat- ya29. GOCSPX- pypi-AgE": r"[\w-]{20,}",
    "xox xapp": r"[abeprs]?-\d[A-Za-z0-9-]{10,}",
    "AKIA ASIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    "ABSK": r"[A-Za-z0-9+/]{60,}={0,2}",
    "AIza": r"[\w-]{35,}",
    "SG.": r"[\w-]{16,}+\.[\w-]{30,}",
    "eyJ": r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
}
_KEY_STARTS = " ".join(_KEY_SHAPES).split()
_ANY_KEY = "|".join(
    f"(?:{'|'.join(map(re.escape, starts.split()))}){rest}" for starts, rest in _KEY_SHAPES.items()
)
_KEY = re.compile(f"{_EDGE}(?:{_ANY_KEY})", re.A)

# The END line is optional: tool output is often clipped in the middle of a key.
_BREAK = r"(?:\s|\\{1,4}[nr])"
_GUTTER = r"(?:\d{1,6}(?:→|\t|\\{1,4}t|:) ?)?"
_PRIVATE_KEY = re.compile(
    r"(?:-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_BREAK}*+{_GUTTER}(?:(?:[A-Za-z0-9+/=]|\\/){{16,}}+"
    r"|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]++))++"
    rf"(?:(?:{_BREAK}*+{_GUTTER}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_BREAK}*+{_GUTTER}"
    r"[+-]?-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?)"
)
_PREFIX = re.compile(
    rf"(?:{'|'.join(map(re.escape, _KEY_STARTS))})(?:[abeprs]?-|(?:(?:[a-z]{{2,7}}|api\d\d|v1)-)*)"
)
_PLACEHOLDER = re.compile(r"REDACTED_[0-9a-f]{10}")


def replace_keys(text: str, change: Callable[[str], str]) -> str:
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(lambda match: change(match[0]), text)
    if not any(map(text.__contains__, _KEY_STARTS)):
        return text
    return _KEY.sub(lambda match: change(match[0]), text)


def holds_key(text: str) -> bool:
    return bool(_KEY.search(text))


def vendor_prefix(key: str) -> str:
    """The start that all keys of this kind share, such as `sk-proj-`."""
    found = _PREFIX.match(key)
    return found[0] if found else ""


def placeholder(key: str) -> str:
    return f"REDACTED_{tag(re.sub(_BREAK, '', key))}"


def tag(value: str) -> str:
    return hashlib.sha256(f"context-rot:{value}".encode(errors="replace")).hexdigest()[:10]


class KnownKeys:
    """The keys in some texts, by their placeholders."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._keys: dict[str, str] = {}
        for text in texts:
            # A placeholder that the text itself holds stands for nothing else.
            self._keys |= {name: name for name in _PLACEHOLDER.findall(text)}
            replace_keys(text, lambda key: self._keys.setdefault(placeholder(key), key))

    def restore(self, text: str, spell: Callable[[str], str] = str) -> str:
        return _PLACEHOLDER.sub(lambda match: spell(self._keys.get(match[0], match[0])), text)

    def cover(self, text: str) -> bool:
        """Whether `restore` leaves nothing of `text` hidden."""
        return all(name in self._keys for name in _PLACEHOLDER.findall(text))


def restore_reply(stored: Reply, request: Request) -> Reply | None:
    """The reply as the model gave it, which alone may be graded.

    `None` if it held a key that the request does not, so that the model must be asked again.
    """
    said = "\n".join([stored.text, *(call.arguments for call in stored.calls)])
    if not _PLACEHOLDER.search(said):
        return stored
    known = KnownKeys([*(message.content for message in request.messages), repr(request.tools)])
    if not known.cover(said):
        return None
    calls = (
        replace(call, arguments=known.restore(call.arguments, lambda key: json.dumps(key)[1:-1]))
        for call in stored.calls
    )
    return replace(stored, text=known.restore(stored.text), calls=tuple(calls))
