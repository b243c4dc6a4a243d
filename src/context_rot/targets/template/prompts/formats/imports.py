"""`@path` imports, with which an agent's instruction file takes in other files."""

import posixpath
import re
from dataclasses import dataclass, field, replace

from context_rot.core.errors import InputError
from context_rot.files.tree import Tree
from context_rot.targets.template.hooks.sources import is_ignored
from context_rot.targets.template.prompts.limits import LimitError, check_size
from context_rot.targets.template.prompts.syntax import prose
from context_rot.targets.template.prompts.template import Inserts, Source, find_include, slot

MAX_DEPTH = 5
_AGENT_FILE = re.compile(
    r"(^|/)((claude|agents?|gemini|qwen|skill|copilot-instructions)(\.local)?\.md"
    r"|[^/]*\.(mdc|instructions\.md|agent\.md)|\.(claude|cursor|gemini)/.*\.md)$",
    re.I,
)
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s()*`])+)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.S)
_LOOKS_LIKE_A_FILE = re.compile(r"[.~]*/.*|.*\.(md|mdc|txt)", re.I)


def is_agent_file(path: str) -> bool:
    return bool(_AGENT_FILE.search(path))


def follow(tree: Tree, source: Source) -> tuple[Source, Inserts]:
    """`source` with a slot for each import, and the texts for them, which are not templates."""
    importer = _Importer(tree, is_agent_file(source.path), {source.path})
    texts: dict[str, str] = {}

    def keep(text: str) -> str:
        texts[slot(len(texts))] = text
        return slot(len(texts) - 1)

    try:
        lines = [line + keep(more) if more else line for line, more in importer.lines(source, 1)]
    except LimitError as error:
        raise error.at(source.where()) from None
    inserts = Inserts(lambda mark, _: texts.get(mark, mark), notes=tuple(importer.notes))
    return replace(source, text="\n".join(lines)), inserts


@dataclass
class _Importer:
    tree: Tree
    in_sentences: bool
    """Whether an import may stand inside a sentence, as well as on a line of its own."""
    seen: set[str]
    notes: list[str] = field(default_factory=list)
    size: int = 0

    def lines(self, source: Source, depth: int) -> list[tuple[str, str]]:
        """Each line, with what it imports. A line that is only an import gives way to it."""
        lines = []
        shown = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), prose(source.text))
        pairs = zip(source.text.split("\n"), shown.split("\n"), strict=True)
        for number, (line, words) in enumerate(pairs, 1):
            alone = bool(_IMPORT.fullmatch(line.strip()))
            names = _IMPORT.findall(words) if alone or self.in_sentences else []
            found = [self._import(name, source, number, depth) for name in names]
            texts = [text for text in found if text is not None]
            if alone and texts:
                lines.append(("", texts[0]))
            else:
                lines.append((line, "".join(f"\n\n{text}\n" for text in texts if text)))
        return lines

    def _import(self, name: str, parent: Source, line: int, depth: int) -> str | None:
        name = name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:!?")
        where = parent.where(line)
        try:
            if name.startswith("~"):
                raise InputError(where, f"`{name}` is outside the repository", "")
            path = find_include(self.tree, name, [posixpath.dirname(parent.path)], where)
            if path is None:
                raise InputError(where, "there is no such file", "")
            if path in self.seen:
                return ""
            if is_ignored(self.tree, path):
                raise InputError(where, "git ignores that file", "")
            if depth > MAX_DEPTH:
                raise InputError(where, f"imports nest more than {MAX_DEPTH} deep", "")
            source = Source(self.tree.text(path), path)
        except InputError as error:
            if _LOOKS_LIKE_A_FILE.fullmatch(name) or name.startswith("."):
                self.notes.append(f"{where}: `@{name}` is sent as written: {error.cause}.")
            return None
        self.seen.add(path)
        self.size += len(source.text)
        check_size(self.size)
        if not path.lower().endswith((".md", ".mdc", ".mdx", ".markdown")):
            return source.text.strip()
        return "\n".join(map("".join, self.lines(source, depth + 1))).strip()
