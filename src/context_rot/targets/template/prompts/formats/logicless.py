"""What Mustache and Handlebars share: their values, their output and their partials."""

import posixpath
from collections.abc import Callable, Iterable
from typing import Any

from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.limits import LimitError, check_size, fresh_budget, step
from context_rot.targets.template.prompts.template import (
    LiteralText,
    MaskedText,
    Source,
    find_include,
)
from context_rot.targets.template.prompts.values import javascript_text


class Output:
    """Counts what a library writes, and masks the data in it, since it returns one string."""

    def __init__(self) -> None:
        self._masked = MaskedText(())
        self._size = 0

    def literal(self, text: str) -> str:
        return self._write(LiteralText(text))

    def data(self, value: Any) -> str:
        return self._write(javascript_text(value))

    def _write(self, segment: str) -> str:
        step()
        self._size += len(segment)
        check_size(self._size)
        return self._masked.mask(segment) if segment else ""

    def segments(self, source: Source, render: Callable[[], str]) -> list[str]:
        """The result of `render`, which writes through this object, within the limits."""
        try:
            with fresh_budget():
                text = render()
                check_size(len(text))
                return self._masked.segments(text)
        except LimitError as error:
            raise error.at(source.where()) from None
        except RecursionError:
            raise endless(source) from None


def endless(source: Source) -> InputError:
    cause = "its blocks nest too deeply, or partials include one another without end"
    return InputError(source.where(), cause, "Flatten them, or cut one.")


def find_partial(tree: Tree, name: str, top: Source, where: Where) -> Source | None:
    """The partial `name`: beside the prompt or in `partials/`, also as Dotprompt's `_name`."""
    folder = posixpath.dirname(top.path)
    inner, base = posixpath.split(name)
    suffixes = dict.fromkeys((posixpath.splitext(top.path)[1], ".hbs", ".mustache", ""))
    for suffix in suffixes:
        for stem in (posixpath.join(inner, f"_{base}"), name):
            folders = (folder, posixpath.join(folder, "partials"))
            if path := find_include(tree, stem + suffix, folders, where):
                return Source(tree.text(path), path)
    return None


def no_partial(name: str, where: Where) -> InputError:
    remedy = (
        f"Put it beside the prompt, as `{name}` or `_{name}` with the prompt's suffix. If your"
        " code registers it, test the application itself with `app`."
    )
    return InputError(where, f"there is no file for the partial `{name}`", remedy)


def optional_note(source: Source, names: Iterable[str]) -> tuple[str, ...]:
    listed = ", ".join(f"`{name}`" for name in sorted(names))
    return (f"{source.where()}: false unless set under `vars`: {listed}.",) if listed else ()
