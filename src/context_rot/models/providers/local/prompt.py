"""Encodes a request as a local model's tokens, with its chat template."""

import re
from collections.abc import Iterator
from typing import Any

from jinja2 import TemplateError

from context_rot.core.chat import Request
from context_rot.core.errors import MeasureError
from context_rot.core.untyped_json import well_formed
from context_rot.models.providers.turns import (
    Turn,
    alternating,
    merge_roles,
    user_first,
    without_tools,
)

# Unicode keeps these two for a program's internal use, so no real text holds them.
_SPLIT_MARK = "\ufdd0\ufdef"


class PromptEncoder:
    def __init__(self, name: str, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise MeasureError(f"`{name}` has no chat template. Choose a chat or instruct model.")
        self._name = name
        self._tokenizer = tokenizer
        added = [
            token.content for token in tokenizer.added_tokens_decoder.values() if token.special
        ]
        special = {*added, *tokenizer.all_special_tokens}
        self._special = re.compile("|".join(map(re.escape, special)) or "(?!)")

    def tokens(self, request: Request) -> list[int]:
        """The prompt's tokens, in which only the template makes special ones.

        One that is spelt out in a message gets a mark after its first character, and the two
        sides of each mark are encoded apart, so the model reads it as ordinary text.
        """
        # Tools are always text: many small models' templates drop them without a word.
        pieces = self._render(without_tools(request)).split(_SPLIT_MARK)
        encoded = self._tokenizer(pieces, add_special_tokens=False, verbose=False)["input_ids"]
        return [token for piece in encoded for token in piece]

    def _render(self, turns: list[Turn]) -> str:
        problem = ""
        for form in _forms(turns):
            messages = [{"role": turn.role, "content": self._escaped(turn.text)} for turn in form]
            try:
                return str(
                    self._tokenizer.apply_chat_template(
                        messages, tokenize=False, add_generation_prompt=True
                    )
                )
            except TemplateError as error:
                problem = str(error)
        raise MeasureError(
            f'The chat template of `{self._name}` fails: "{problem}". Choose another model.'
        )

    def _escaped(self, text: str) -> str:
        return self._special.sub(lambda m: m[0][0] + _SPLIT_MARK + m[0][1:], well_formed(text))


def _forms(turns: list[Turn]) -> Iterator[list[Turn]]:
    """The forms to try: unchanged, with alternating roles, and with no system role."""
    yield turns
    yield alternating(turns)
    yield merge_roles(
        [t._replace(role="user") if t.role == "system" else t for t in user_first(turns)]
    )
