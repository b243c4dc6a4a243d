"""Reads the prompt that a key names in a source file."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from context_rot.config.setup import PromptSource
from context_rot.core.errors import InputError, Where, suggest
from context_rot.files.tree import Tree
from context_rot.files.yamlfile import YamlFile
from context_rot.targets.template.prompts.code.evaluator import Evaluator
from context_rot.targets.template.prompts.code.expressions import FAILURES
from context_rot.targets.template.prompts.code.formatting import (
    PERCENT_FIELD,
    fill_dollars,
    fill_percent,
)
from context_rot.targets.template.prompts.code.pending import Pending, Variable
from context_rot.targets.template.prompts.code.scope import EnumMember, Function
from context_rot.targets.template.prompts.code.sites import Site, key_for, matching, sites_in
from context_rot.targets.template.prompts.formats import agent, chat, text
from context_rot.targets.template.prompts.limits import LimitError, fresh_budget
from context_rot.targets.template.prompts.prompt import ParsedPrompt
from context_rot.targets.template.prompts.syntax import Compiler, prose
from context_rot.targets.template.prompts.template import SLOT, Inserts, Source

PROMPT_NAME = re.compile(
    r"prompt|instruction|persona(?!l)|preamble|^system$|^developer$|sys(tem)?_?(m|t[ex])|template",
    re.I,
)
_MIN_WORDS = 3
_DOLLAR_FIELD = re.compile(r"\$\{([a-z]\w*)\}")
_APP = "Test the application itself with `app`, or name the text or the file that it is built from."


@contextmanager
def _within_limits(where: Where) -> Iterator[None]:
    try:
        with fresh_budget():
            yield
    except LimitError as error:
        raise error.at(where) from None
    except RecursionError:
        raise InputError(where, "its code nests or recurses too deeply to be read", _APP) from None
    except FAILURES as error:
        cause = f"the prompt cannot be worked out ({type(error).__name__}: {error})"
        raise InputError(where, cause, f"Check the values under `vars`. {_APP}") from None


def prompt_keys(tree: Tree, path: str) -> dict[str, int]:
    """The keys of what look like prompts in a source file, each with its count of words."""
    evaluator = Evaluator(tree)
    with _within_limits(Where(path)):
        sites = sites_in(evaluator, path)
    found = {}
    for site in sites:
        if PROMPT_NAME.search(site.names[-1]):
            with suppress(InputError), _within_limits(Where(path)):
                words = evaluator.slots.words(_prompt_value(evaluator, site))
                found[key_for(site, sites)] = words
    return {key: words for key, words in found.items() if words >= _MIN_WORDS}


def read(compiler: Compiler, whole: Source, source: PromptSource) -> ParsedPrompt:
    evaluator = Evaluator(compiler.tree)
    with _within_limits(Where(whole.path)):
        site = _find(evaluator, compiler.tree, whole.path, source)
        where = site.scope.where(site.node)
        value = _with_placeholders(evaluator, _prompt_value(evaluator, site), site)
        needs = evaluator.slots.needs(value)

    def fill(mark: str, values: Mapping[str, Any]) -> str:
        with _within_limits(where):
            return str(evaluator.slots.resolve(mark, values))

    optional = frozenset(name for name, required in needs.items() if not required)
    listed = ", ".join(f"`{name}`" for name in sorted(optional))
    note = f"{where}: the code's own fallback is used unless set under `vars`: {listed}."
    inserts = Inserts(fill, frozenset(needs), optional, (note,) if optional else ())
    # JavaScript that interpolates its own variables has no need of placeholders as well.
    literal = evaluator.formatted or (bool(needs) and not site.scope.is_python)
    compiler = replace(compiler, inserts=inserts, literal=literal)
    if isinstance(value, str):
        inner = Source(value, where.path, where.line, verbatim=False)
        parsed = text.read(compiler, inner, roles=source.format == "prompty")
    else:
        file = YamlFile(where.path, value, {(): where.line or 1})
        parsed = chat.read(compiler, file, whole.text, (), value)
    return replace(parsed, spans=tuple(sorted(evaluator.spans)))


def _find(evaluator: Evaluator, tree: Tree, path: str, source: PromptSource) -> Site:
    sites = sites_in(evaluator, path)
    key = source.key or ""
    found = matching(sites, key)
    if len(found) == 1:
        return _agent_prompt(found[0], sites)
    if found:
        keys = ", ".join(f"`{key_for(site, sites)}`" for site in found[:8])
        cause = f"{path} has {len(found)} places named `{key}`"
        raise InputError(source.where, cause, f"Use one of: {keys}.")
    scope = evaluator.module(path)
    if key and evaluator.lookup(key.partition(".")[0], scope):  # imported, or built in pieces
        return Site((key,), _expression(key), scope)
    likely = sorted(prompt_keys(tree, path).items(), key=lambda entry: -entry[1])
    names = [name for name, _ in likely[:8]]
    if key:
        remedy = suggest(key, names) if names else _APP
        raise InputError(source.where, f"{path} has nothing named `{key}`", remedy)
    example = f"Name the constant, as in `prompt: {{file: {path}, key: {[*names, 'NAME'][0]}}}`"
    remedy = f"{example}, or test the application itself with `app`."
    raise InputError(source.where, f"`{path}` is code, not a prompt", remedy)


def _expression(key: str) -> Any:
    first, *rest = key.split(".")
    node: ast.expr = ast.Name(first)
    for name in rest:
        node = ast.Subscript(node, ast.Constant(int(name) if name.isdigit() else name))
    return node


def _agent_prompt(site: Site, sites: list[Site]) -> Site:
    """The instructions of `agent = Agent(instructions=...)`, or else `site` itself."""
    size = len(site.names)
    inner = {s.names[-1]: s for s in sites if s.names[:-2] == site.names and s.names[size:]}
    is_agent = any("agent" in s.names[-2].lower() for s in inner.values())
    found = agent.prompt_of(dict.fromkeys(inner, "")) if is_agent else None
    return inner[str(found[0][0])] if found and found[0] else site


def _prompt_value(evaluator: Evaluator, site: Site) -> Any:
    """A text, or a list of messages."""
    where = site.scope.where(site.node)
    value = evaluator.value(site.node, site.scope)
    if isinstance(value, EnumMember) and value.scope:
        value = value.scope.value()
    if isinstance(value, Function):
        evaluator.formatted = True
        start = evaluator.enter(value, None, {})
        value = evaluator.returned(value.body, start, Variable(site.names[-1], where))
    if isinstance(value, dict) and "role" in value and "content" in value:
        value = [value]
    if chat.holds_messages(value) and not _are_records(value):
        return _messages(evaluator, value, site)
    if found := agent.prompt_of(value):
        return found[1]
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    if isinstance(value, Pending):
        value = evaluator.text(value, site.scope)
    # A text with no words of its own would test only what `vars` says.
    if isinstance(value, str) and (not SLOT.search(value) or evaluator.slots.words(value)):
        return value
    name = site.names[-1]
    if isinstance(value, str | Variable):
        raise InputError(where, f"`{name}` cannot be known without running the code", _APP)
    remedy = f"Name a string inside it, as in `key: {name}.system`. {_APP}"
    raise InputError(where, f"`{name}` is neither a text nor a list of messages", remedy)


def _are_records(value: Any) -> bool:
    """Whether it is a list of other things than messages, such as a page's suggested prompts."""
    return isinstance(value, list) and all(isinstance(v, dict) and "role" not in v for v in value)


def _messages(evaluator: Evaluator, value: Any, site: Site) -> Any:
    """`value` with a slot for each part that is pending."""
    if isinstance(value, dict):
        return {key: _messages(evaluator, item, site) for key, item in value.items()}
    if isinstance(value, list):
        return [_messages(evaluator, item, site) for item in value]
    return evaluator.text(value, site.scope) if isinstance(value, Pending | Variable) else value


def _with_placeholders(evaluator: Evaluator, value: Any, site: Site) -> Any:
    """Make variables of `%(name)s` and `${name}`, which a Python application fills later."""
    if not isinstance(value, str) or evaluator.formatted or not site.scope.is_python:
        return value
    where = site.scope.where(site.node)
    shown = prose(value)
    names = {name for name, _ in PERCENT_FIELD.findall(shown) if name}
    if names:
        every = {name: Variable(name, where) for name, _ in PERCENT_FIELD.findall(value)}
        value = re.sub(r"%[%(]|(%)", lambda found: "%%" if found[1] else found[0], value)
        return fill_percent(value, every, evaluator.printer(site.scope))
    if evaluator.dollar_template and "{{" not in value:
        return fill_dollars(value, partial(Variable, where=where), evaluator.printer(site.scope))
    if re.search(r"(?<!\$)\{\w+\}", shown):  # then `${price}` is a sum of money
        return value
    return _DOLLAR_FIELD.sub(
        lambda found: (
            evaluator.text(Variable(found[1], where), site.scope)
            if shown[found.start()] == "$"
            else found[0]
        ),
        value,
    )
