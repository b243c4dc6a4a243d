"""Proposes `bind` and `vars` for a prompt, so that it renders before anyone has edited them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from context_rot.config.setup import PromptSource
from context_rot.core.chat import Message
from context_rot.core.errors import InputError
from context_rot.files.tree import Tree
from context_rot.targets.template.prompts import Prompt, load_prompt
from context_rot.targets.template.prompts.template import EACH, FLAG, ValuePath

# Best first, in lower case and without underscores.
_USUAL_NAMES = {
    "history": "chathistory conversationhistory messagehistory messages conversation"
    " previousmessages transcript",
    "question": "userquestion userquery userinput usermessage query input chatinput humaninput"
    " message userprompt prompt",
    "documents": "documentation docs retrieveddocuments retrieveddocs searchresults sources"
    " passages chunks contexts retrievedcontext contextstr context",
}
_HISTORY = (Message("user", "Hello."), Message("assistant", "Hello."))
# Jinja asks these of anything that a template calls.
_NOT_FIELDS = re.compile(r"_.*|unsafe_callable|alters_data|jinja_pass_arg")


@dataclass(frozen=True)
class Variables:
    bind: Mapping[str, str]
    sampled: Mapping[str, Any]
    """Values that the prompt's own file offers."""
    placeholders: Mapping[str, Any]
    text: str
    """The prompt as it reads with them."""


def propose_variables(tree: Tree, source: PromptSource) -> Variables:
    prompt = load_prompt(tree, source)
    spies = {name: _Spy() for name in sorted(prompt.variables)}
    if prompt.paths:
        for path in sorted(prompt.paths):
            _follow(spies.setdefault(path[0], _Spy()), path)
    elif not source.python:  # a function's arguments cross to another process as JSON
        _render(prompt, spies)
    bind = _bind(prompt, spies)
    shapes = {name: _shape(spy, name) for name, spy in spies.items() if name not in bind.values()}
    sampled = {n: _merged(shapes[n], prompt.sample[n]) for n in shapes if n in prompt.sample}
    placeholders = {name: shape for name, shape in shapes.items() if name not in sampled}
    blanks = dict.fromkeys(bind.values(), "")
    text = "" if source.python else _render(prompt, {**blanks, **sampled, **placeholders})
    return Variables(bind, sampled, placeholders, text)


def _follow(spy: "_Spy", path: ValuePath) -> None:
    """Use `spy` as the template uses the value at `path`, where its library cannot render one."""
    for key in path[1:]:
        if key == FLAG:
            bool(spy)
            return
        spy = next(iter(spy), spy) if key == EACH else spy[key]
    str(spy)


def _render(prompt: Prompt, values: Mapping[str, Any]) -> str:
    """The rendered text, or nothing on an error, which the plan will explain later."""
    with suppress(InputError):
        return prompt.text({"history": _HISTORY, "question": "Hello?", "documents": [], **values})
    return ""


def _bind(prompt: Prompt, spies: Mapping[str, "_Spy"]) -> dict[str, str]:
    # `context.user` is a record of the application's, whatever its name suggests.
    plain = {name.lower().replace("_", ""): name for name, spy in spies.items() if not spy._fields}
    bind = {}
    for part, usual in _USUAL_NAMES.items():
        names = [plain[name] for name in usual.split() if name in plain]
        if names and part not in prompt.places:
            bind[part] = names[0]
    return bind


def _merged(shape: Any, sample: Any) -> Any:
    """The sample, with placeholders for the fields that it lacks."""
    if not (isinstance(shape, dict) and isinstance(sample, dict)):
        return sample
    return {**shape, **{key: _merged(shape.get(key), value) for key, value in sample.items()}}


def _shape(spy: "_Spy", name: str) -> Any:
    if spy._fields:
        return {key: _shape(field, key) for key, field in spy._fields.items()}
    if spy._item is not None and "unfolded" not in spy._item._uses:
        return [_shape(spy._item, name)]
    if "number" in spy._uses:
        return 1
    return True if spy._uses == {"flag"} else f"EDIT {name}"


class _Spy:
    """Stands in for a value while a template is rendered, and notes what is done with it.

    Unlike reading the template, this works for every syntax and follows includes, loops and macros.
    """

    def __init__(self, parent: "_Spy | None" = None, name: str = "") -> None:
        self._parent, self._name = parent, name
        self._is_item = parent is not None and not name
        self._fields: dict[str, _Spy] = {}
        self._item: _Spy | None = None
        self._uses: set[str] = set()

    def __getattr__(self, name: str) -> "_Spy":
        if _NOT_FIELDS.fullmatch(name):
            raise AttributeError(name)
        return self._fields.setdefault(name, _Spy(self, name))

    def __getitem__(self, key: Any) -> "_Spy":
        if isinstance(key, slice):
            return self
        if isinstance(key, int) or str(key).isdigit():
            return next(iter(self))
        return self._fields.setdefault(str(key), _Spy(self, str(key)))

    def __iter__(self) -> Iterator["_Spy"]:
        if self._is_item:  # `tojson` would unfold lists in lists without end; text suits it
            self._uses.add("unfolded")
            return iter(())
        self._item = _Spy(self) if self._item is None else self._item
        return iter([self._item])

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Handle a call, which shows that this field is really a method of a dict or a string."""
        owner = self._parent
        if owner is None or self._is_item:
            return ""
        owner._fields.pop(self._name, None)
        if self._name == "get":
            return owner[args[0]]
        like = {"key": owner["key"]} if self._name in ("items", "keys", "values") else str(owner)
        return getattr(like, self._name)(*args, **kwargs)

    def __len__(self) -> int:
        return 1

    def __bool__(self) -> bool:
        self._uses.add("flag")
        return True

    def __str__(self) -> str:
        self._uses.add("text")
        return "text"

    def __format__(self, spec: str) -> str:
        return format(self._number() if spec[-1:] in ("d", "f", "%", ",") else str(self), spec)

    def __eq__(self, other: object) -> bool:
        self._uses.add("number" if type(other) in (int, float) else "text")
        return False

    def __hash__(self) -> int:
        return id(self)

    def __add__(self, other: object) -> object:
        return other if isinstance(other, str | list) else self._number()

    def __deepcopy__(self, memo: object) -> "_Spy":
        return self

    def __float__(self) -> float:
        return float(self._number())

    def _number(self, *_: object) -> int:
        self._uses.add("number")
        return 1

    __radd__ = __add__
    __int__ = __index__ = __round__ = __lt__ = __le__ = __gt__ = __ge__ = _number
    __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __floordiv__ = __mod__ = _number
