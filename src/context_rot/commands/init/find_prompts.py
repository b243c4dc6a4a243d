"""Finds and ranks the files and the constants most likely to be an application's prompt."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from context_rot.commands.init.repository import Repository, is_sample
from context_rot.commands.init.variables import propose_variables
from context_rot.config.setup import PromptSource
from context_rot.core.errors import InputError, Where
from context_rot.sessions.reader import log_format
from context_rot.targets.template.prompts import load_prompt
from context_rot.targets.template.prompts.code import CODE_SUFFIXES
from context_rot.targets.template.prompts.code.reader import prompt_keys
from context_rot.targets.template.prompts.formats.agent import prompt_keys_in
from context_rot.targets.template.prompts.formats.chat import holds_messages
from context_rot.targets.template.prompts.formats.data import longest_texts, parse_data

_MAX_LOADED = 40
_MAX_SEARCHED = 3_000
_MAX_KEYS_IN_A_FILE = 8
_MAX_BYTES = 300_000
_LIKELY = 20
"""The score of a file that only just looks like a prompt."""

_PROMPTS = (".prompty", ".prompt", ".prompt.yml", ".prompt.yaml", ".prompt.md")
_DATA = (".json", ".yaml", ".yml", ".toml")
_TEXT = (
    *(".md", ".markdown", ".mdx", ".txt", ".j2", ".jinja", ".jinja2", ".njk", ".tmpl", ".tpl"),
    *(".hbs", ".handlebars", ".mustache"),
)
# These instruct a coding agent, so they are the prompt only of a repository that has no other.
# The first usually imports the second.
_AGENT_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".github/copilot-instructions.md")
_EXCLUDED = re.compile(
    r"readme|change(log|s)|licen[cs]e|contributing|requirements|promptfooconfig|context.rot"
    r"|(agents|claude|gemini|skill|security)\.md|(privacy|cookie|security).policy"
)
_IN_NAME = re.compile(r"prompt|instruction|persona(?!l)|policy|(?<![a-z])system(?![a-z])")
_USUAL_NAME = re.compile(
    r"((default|base)[-_]?)?((system|chat|agent|assistant|main)[-_]?)?(prompt|message|instructions?)?"
)
_SIDE_PROMPT = re.compile(
    r"judge|eval|grade|summar|compact|title|remind|classif|test|^_|guard|jailbreak|relevan"
    r"|rewrite|condense|rephrase|extract|suggest|follow.?up"
)
_FIRST_AGENT = re.compile(r"triage|main|root|chat|assistant")
_PROMPT_KEY = re.compile(r"system(.?(prompt|template|message))|instructions|prompt", re.I)
_IN_DATA = re.compile(
    rb"""(system.?(prompt|template|message|instruction)|backstory|template_format)["']?\s*[:=]"""
    rb"""|^\s*instructions?:""",
    re.I | re.M,
)
_IN_CODE = re.compile(
    rb"""(prompt|instructions?|system(.?(message|msg))?|persona)\w*["']?\s*(:[^=\n]{0,40})?[:=(]"""
    rb"""|["']system["']""",
    re.I,
)
_STRONG_IN_CODE = re.compile(rb"system.?(prompt|message|instruction)|instructions\s*[:=]", re.I)


@dataclass(frozen=True)
class PromptCandidates:
    usable: tuple[PromptSource, ...]
    """The likeliest first."""
    refused: tuple[InputError, ...]
    """Why files that look like prompts cannot be used."""
    likely: bool
    """Whether the first looks like the application's own, unlike a sample or `AGENTS.md`."""


def find_prompts(repo: Repository) -> PromptCandidates:
    scores = dict(_scored_files(repo))
    usable: list[tuple[int, int, PromptSource]] = []
    refused = []
    for path in sorted(scores, key=lambda path: (-scores[path], path))[:_MAX_LOADED]:
        data = repo.head(path, _MAX_BYTES)
        is_code = path.endswith(CODE_SUFFIXES)
        if not data.strip() or len(data) == _MAX_BYTES or (not is_code and log_format(path, data)):
            continue
        try:
            keys = ranked_keys(repo, path)
        except InputError:
            keys = [] if is_code else [(None, 0, 0)]
        for key, bonus, words in keys[:_MAX_KEYS_IN_A_FILE]:
            source = PromptSource(Where(path), path, key, folder=repo.folder)
            try:
                has_history = "history" in load_prompt(repo.tree, source).places
                # One that needs real values before it renders would make `plan` fail.
                bonus -= 0 if propose_variables(repo.tree, source).text else _LIKELY
            except InputError as error:
                refused += [] if path.endswith(_DATA) else [error]
                continue
            usable.append((scores[path] + bonus + 3 * has_history, words or len(data) // 6, source))
    usable.sort(key=lambda entry: (-entry[0], -entry[1]))
    likely = bool(usable) and usable[0][0] >= _LIKELY
    return PromptCandidates(tuple(source for *_, source in usable), tuple(refused), likely)


def _scored_files(repo: Repository) -> Iterator[tuple[str, int]]:
    for rank, name in enumerate(_AGENT_FILES):
        if repo.head(path := posixpath.join(repo.folder, name), 1):
            imports_the_next = name != "CLAUDE.md" or b"@AGENTS.md" in repo.head(path, _MAX_BYTES)
            yield path, 17 - rank - 2 * (not imports_the_next)
    others = []
    for path in repo.files:
        if score := _score(repo.from_config(path)):
            yield path, score
        elif path.endswith((*_DATA, *CODE_SUFFIXES)) and not path.endswith((".d.ts", ".min.js")):
            others.append(path)
    for path in sorted(others, key=lambda path: (is_sample(path), len(path)))[:_MAX_SEARCHED]:
        data = repo.head(path, _MAX_BYTES)
        sample = 16 * is_sample(repo.from_config(path))
        if path.endswith(_DATA):
            if _IN_DATA.search(data) and not _EXCLUDED.match(posixpath.basename(path)):
                yield path, _LIKELY + 2 - sample
        elif _IN_CODE.search(data):
            yield path, _LIKELY - 1 + bool(_STRONG_IN_CODE.search(data)) - sample


def _score(path: str) -> int:
    """How likely a file is to be the prompt, by its path alone; 0 if nothing suggests it."""
    folder, name = posixpath.split(path.lower())
    if not name.endswith((*_PROMPTS, *_TEXT, *_DATA, *CODE_SUFFIXES)) or _EXCLUDED.match(name):
        return 0
    stem = name.partition(".")[0]
    signs = 4 * name.endswith(_PROMPTS) + 3 * ("prompt" in folder) + 2 * bool(_IN_NAME.search(stem))
    if not signs:
        return 0
    # In code, the constant's name says the rest.
    signs = 2 if name.endswith(CODE_SUFFIXES) else signs + _name_score(stem)
    side = name.endswith(CODE_SUFFIXES) and _SIDE_PROMPT.search(stem)
    return _LIKELY + signs - 6 * bool(side) - 16 * is_sample(path)


def _name_score(name: str) -> int:
    own = name.lower().rpartition(".")[2]
    usual = 3 * bool(_USUAL_NAME.fullmatch(own)) + 2 * ("system" in own)
    first_agent = bool(_FIRST_AGENT.search(name.lower().removesuffix(own)))
    return usual + first_agent - 6 * bool(_SIDE_PROMPT.search(name.lower()))


def ranked_keys(repo: Repository, path: str) -> list[tuple[str | None, int, int]]:
    """A file's prompts, the likeliest first: the key, a score for it and the number of words."""
    if path.endswith(CODE_SUFFIXES):
        found = prompt_keys(repo.tree, path)
        # A constant ranks above the places that use it.
        scores = {k: _name_score(k) + 2 * ("." not in k) - 4 * (n < 8) for k, n in found.items()}
    elif path.endswith(_DATA):
        data = parse_data(repo.tree.text(path), path).data
        if holds_messages(data) or isinstance(data, str):
            return [(None, 0, 0)]
        named = dict.fromkeys(filter(_PROMPT_KEY.search, longest_texts(data)), 0)
        found = prompt_keys_in(data) or named
        scores = {key: min(_name_score(key), 2 * ("system" in key)) for key in found}
    else:
        return [(None, 0, 0)]
    ranked = sorted(found, key=lambda key: (-scores[key], -found[key]))
    return [(key or None, scores[key], found[key]) for key in ranked]
