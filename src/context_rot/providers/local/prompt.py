"""A request as a local model's tokens."""

import re
from collections.abc import Iterator
from typing import Any

from jinja2 import TemplateError

from context_rot.core.chat import Request
from context_rot.core.errors import MeasureError
from context_rot.providers.tools import well_formed
from context_rot.providers.turns import Turn, alternating, merged, user_led, without_tools

# Unicode keeps these two for a program's internal use, so no real text holds them.
_SEAM = "\ufdd0\ufdef"


class Prompter:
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
        """Only the template makes special tokens.

        One that is spelt out in a message gets a seam after its first character, and the two
        sides of each seam are encoded apart, so the model reads it as ordinary text.
        """
        # Tools are always text: many small models' templates drop them without a word.
        pieces = self._render(without_tools(request)).split(_SEAM)
        encoded = self._tokenizer(pieces, add_special_tokens=False, verbose=False)["input_ids"]
        return [token for piece in encoded for token in piece]

    def _render(self, turns: list[Turn]) -> str:
        complaint = ""
        for form in _forms(turns):
            messages = [{"role": turn.role, "content": self._seamed(turn.text)} for turn in form]
            try:
                return str(
                    self._tokenizer.apply_chat_template(
                        messages, tokenize=False, add_generation_prompt=True
                    )
                )
            except TemplateError as error:
                complaint = str(error)
        raise MeasureError(
            f'The chat template of `{self._name}` fails: "{complaint}". Choose another model.'
        )

    def _seamed(self, text: str) -> str:
        return self._special.sub(lambda m: m[0][0] + _SEAM + m[0][1:], well_formed(text))


def _forms(turns: list[Turn]) -> Iterator[list[Turn]]:
    """As it is; then for templates that demand alternation; then for those with no system role."""
    yield turns
    yield alternating(turns)
    yield merged([t._replace(role="user") if t.role == "system" else t for t in user_led(turns)])
