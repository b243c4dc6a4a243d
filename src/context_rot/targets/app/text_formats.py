"""Writes a text reply within the markers or XML tags that its prompt asks for."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

_CUE = r"(?i:\b(?:format|return|respon|repl|answer|output|wrap|enclos|put|writ|provid))"
_NAME = r"[A-Za-z][\w-]{0,40}"
# An example is short, where the text that a prompt quotes between tags is mostly long.
_EXAMPLE = rf"{_CUE}[^\n]{{0,200}}\n\s{{0,20}}(?:```\w*\s)?(<({_NAME})>[\s\S]{{0,600}}?</\2>)"
_LEAF = rf"<({_NAME})>[^<]*</\1>"
_MOST_TAGS = 4


def with_markers(text: str, prompt: str) -> str:
    """As an agent that parses its own steps needs it, to take `text` for its final answer."""
    if "Final Answer:" in prompt:
        return f"Thought: I can answer.\nFinal Answer: {text}"
    if "final_answer(" in prompt and "<code>" in prompt:
        return f"<code>\nfinal_answer({json.dumps(text, ensure_ascii=False)})\n</code>"
    return text


def in_tags(texts: Sequence[str], prompt: str) -> str | None:
    """The prompt's example filled with `texts`, if it asks for tags.

    A tag that the example repeats holds one text each, and any other holds them all.
    """
    example = tag_example(prompt)
    names, filled = re.findall(_LEAF, example), set()

    def fill(leaf: re.Match[str]) -> str:
        if (name := leaf[1]) in filled:
            return ""
        filled.add(name)
        parts = texts if names.count(name) > 1 else [" ".join(texts)]
        return "".join(f"<{name}>{part}</{name}>" for part in parts)

    return re.sub(_LEAF, fill, example) if names else None


@lru_cache(maxsize=16)
def tag_example(prompt: str) -> str:
    """The reply that the prompt shows, and an empty element for each other tag that it asks for."""
    if "<" not in prompt:
        return ""
    shown = [found[1] for found in re.finditer(_EXAMPLE, prompt)]
    example = re.sub(r"<!--.*?-->", "", shown[-1]) if shown else ""
    lines = (line for line in prompt.splitlines() if "<" in line and re.search(_CUE, line))
    named = [name for line in lines for name in re.findall(rf"<({_NAME})>", line)]
    named += ["summary"] * ("</summary>" in prompt)
    others = [name for name in dict.fromkeys(named) if f"<{name}>" not in example]
    return example + "".join(f"<{name}></{name}>" for name in others[-_MOST_TAGS:])
