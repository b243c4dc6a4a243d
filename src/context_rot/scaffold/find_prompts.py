"""Finding the files most likely to be an application's prompt."""

import posixpath
import re
from dataclasses import dataclass

from context_rot.core.errors import InputError, Where
from context_rot.core.settings import PromptSource
from context_rot.logs import log_format
from context_rot.prompts import load_prompt
from context_rot.prompts.formats.data import longest_texts, parse_data
from context_rot.scaffold.repository import Repository, is_aside

_MOST_LOADED = 30
_MOST_SETTINGS_READ = 300
_LARGEST = 300_000

_ALWAYS = (".prompty", ".prompt", ".prompt.yml", ".prompt.yaml", ".prompt.md")
_DATA = (".json", ".yaml", ".yml", ".toml")
_TEXT = (".md", ".markdown", ".mdx", ".txt", ".j2", ".jinja", ".jinja2", ".njk", ".tmpl", ".tpl")
_NEVER = re.compile(
    r"readme|change(log|s)|licen[cs]e|contributing|requirements|promptfooconfig|context-rot"
    r"|(agents|claude|gemini|skill|security)\.md|(privacy|cookie|security).policy"
)
_IN_NAME = re.compile(r"prompt|instruction|persona(?!l)|policy|(?<![a-z])system(?![a-z])")
_USUAL_NAME = re.compile(r"((system|chat|agent|assistant|main)[-_]?)?(prompt|message)?")
_SIDE_JOB = re.compile(r"judge|eval|grade|summar|compact|title|remind|classif|test|^_")
_PROMPT_KEY = re.compile(r"system(.?(prompt|template|message))|instructions|prompt", re.I)
_HAS_PROMPT_KEY = re.compile(rb"""system.?(prompt|template|message)["']?\s*[:=]""", re.I)


@dataclass(frozen=True)
class Found:
    usable: tuple[PromptSource, ...]
    """The likeliest first."""
    refused: tuple[InputError, ...]
    """Why files that look like prompts cannot be used."""


def find_prompts(repo: Repository) -> Found:
    scores = {path: score for path in repo.files if (score := _score(repo.from_config(path)))}
    settings = sorted((p for p in repo.files if p.endswith(_DATA) and p not in scores), key=len)
    for path in settings[:_MOST_SETTINGS_READ]:
        if _HAS_PROMPT_KEY.search(repo.head(path, _LARGEST)):
            scores[path] = 1 if is_aside(repo.from_config(path)) else 22
    usable: list[tuple[int, int, PromptSource]] = []
    refused = []
    for path in sorted(scores, key=lambda path: (-scores[path], path))[:_MOST_LOADED]:
        data = repo.head(path, _LARGEST)
        if not data.strip() or len(data) == _LARGEST or log_format(path, data):
            continue
        try:
            source, converses = _load(repo, path)
            usable.append((scores[path] + 3 * converses, len(data), source))
        except InputError as error:
            refused += [] if path.endswith(_DATA) else [error]
    usable.sort(key=lambda entry: (-entry[0], -entry[1]))
    return Found(tuple(source for *_, source in usable), tuple(refused))


def _score(path: str) -> int:
    """0 for a file whose name and place give no sign of a prompt."""
    folder, name = posixpath.split(path.lower())
    if not name.endswith((*_ALWAYS, *_TEXT, *_DATA)) or _NEVER.match(name):
        return 0
    stem = name.partition(".")[0]
    signs = 4 * name.endswith(_ALWAYS) + 3 * ("prompt" in folder) + 2 * bool(_IN_NAME.search(stem))
    if not signs:
        return 0
    signs += 3 * bool(_USUAL_NAME.fullmatch(stem)) + 2 * ("system" in stem)
    return 20 + signs - 6 * bool(_SIDE_JOB.search(stem)) - 12 * is_aside(path)


def _load(repo: Repository, path: str) -> tuple[PromptSource, bool]:
    """The prompt that `path` holds, and whether it has a place for the history."""
    source = PromptSource(Where(path), path, folder=repo.folder)
    try:
        prompt = load_prompt(repo.tree, source)
    except InputError:
        if not path.endswith(_DATA):
            raise
        keys = longest_texts(parse_data(repo.tree.text(path), path).data)
        likely = sorted(filter(_PROMPT_KEY.search, keys), key=lambda key: "system" not in key)
        if not likely:
            raise
        source = PromptSource(Where(path), path, likely[0], folder=repo.folder)
        prompt = load_prompt(repo.tree, source)
    return source, "history" in prompt.places
