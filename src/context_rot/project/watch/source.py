"""A file as lines of code without comments, in any language that Pygments knows."""

import ast
import posixpath
import re
import warnings
from bisect import bisect_left
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

_MODIFIED = r"(?:[\w<>\[\]?.@$]+ +){0,6}?"
_FUNCTION = re.compile(
    r"(?:\w+ +){0,4}(?:def|function\*?|fun|fn|func(?: *\([^)]*\))?) +(?:self\.)?(\w+)"
    rf"|{_MODIFIED}(\w+) *(?::[^=]{{1,80}})?= *(?:async *)?(?:function\b|\([^()]*(?:$|\)[^=]*=>))"
    r"(?<!= \()"
    rf"|(?!(?:if|for|while|switch|catch|return|else|await)\b){_MODIFIED}(\w+)\(.*\).*\{{$"
)
_VALUE = re.compile(
    r"(?:\w+ +){0,4}(?:class|object|module|struct|enum|interface) +(\w+)"
    r"|- name: [\"']?([A-Z][A-Z\d_]+)\b"  # a variable of a container, above its `value`
    rf"|(?!value:)(?:- )?{_MODIFIED}[\"'$]?([\w.-]+)[\"']? *(?:\{{ get;.*\}} *)?(?::|=(?!=))"
)


@dataclass
class Line:
    number: int
    indent: int | None = None
    """`None` if the line begins inside a string."""
    code: str = ""
    strings: str = ""
    """The part of `code` that is inside quotes."""


@dataclass(frozen=True)
class Definition:
    name: str
    is_function: bool


@dataclass(frozen=True)
class Source:
    path: str
    text: str

    @cached_property
    def lines(self) -> list[Line]:
        from pygments.lexers import BashLexer, TextLexer, find_lexer_class_for_filename
        from pygments.token import Comment, String

        name = posixpath.basename(self.path)
        lexer = find_lexer_class_for_filename(name) or (BashLexer if ".env" in name else TextLexer)
        lines = [Line(1, 0)]
        for kind, token in lexer(stripnl=False).get_tokens(self.text):
            is_comment = kind in Comment and kind not in Comment.Preproc
            for index, part in enumerate(token.split("\n")):
                if index:
                    lines.append(Line(len(lines) + 1, None if kind in String else 0))
                if not is_comment:
                    lines[-1].code += part
                    lines[-1].strings += part if kind in String else ""
        for line in lines:
            if line.indent is not None:
                line.indent = len(line.code) - len(line.code.lstrip())
                line.code = line.code.strip()
        return [line for line in lines if line.code or line.indent is None]

    def definitions_at(self, line: Line) -> list[Definition]:
        """The constants, keys, functions and classes that hold `line`, outermost first."""
        return self._definitions[line.number]

    def lines_beside(self, line: Line) -> list[Line]:
        """The nearby lines of the same definition."""
        at = bisect_left(self.lines, line.number, key=lambda each: each.number)
        near = self.lines[max(0, at - 5) : at + 6]
        return [each for each in near if self.definitions_at(each) == self.definitions_at(line)]

    def built_on(self, used: Definition) -> list[Definition]:
        """The top-level definitions that need `used`, themselves or through one another."""
        found, seen = [used], {used}
        for each in found:
            fresh = [user for user in self._users.get(each.name, ()) if user not in seen]
            found += fresh
            seen.update(fresh)
        return found[1:]

    @cached_property
    def _users(self) -> dict[str, dict[Definition, None]]:
        users: dict[str, dict[Definition, None]] = {}
        for line in self.lines:
            for holder in self.definitions_at(line)[:1]:
                for word in re.findall(r"(?<![\w.])\w+", line.code.replace("...", " ")):
                    users.setdefault(word, {})[holder] = None
        return users

    @cached_property
    def _definitions(self) -> dict[int, list[Definition]]:
        # Indentation shows nesting in every language, as people format it.
        found = {}
        stack: list[tuple[int, Definition]] = []
        for line in self.lines:
            if line.indent is not None and line.code[0] not in ")]}{":
                stack = [entry for entry in stack if entry[0] < line.indent]
                start = line.code[:200]
                if match := _FUNCTION.match(start) or _VALUE.match(start):
                    name = match[match.lastindex or 0]
                    stack.append((line.indent, Definition(name, match.re is _FUNCTION)))
            found[line.number] = [definition for _, definition in stack]
        return found

    @cached_property
    def meaning(self) -> str:
        """The same for two versions that differ only in comments and layout."""
        if self.path.endswith(".py"):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return ast.dump(ast.parse(self.text))
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                return self.text
        code = "".join("".join(line.code.split()) for line in self.lines)
        strings = "".join(line.strings for line in self.lines)
        return re.sub(r"[,;](?=[)\]}])|;", "", code + strings).replace("'", '"')


@dataclass(frozen=True)
class Edit:
    """A line that a change adds or removes."""

    source: Source
    line: Line
    number: int
    """Where to point in the new version."""

    @property
    def definitions(self) -> list[Definition]:
        return self.source.definitions_at(self.line)


def edits(old: Source, new: Source) -> list[Edit]:
    """The changed lines, those of the new version first."""
    if old.meaning == new.meaning:
        return []
    before, after = ([(line.indent, line.code) for line in s.lines] for s in (old, new))
    added: list[Edit] = []
    removed: list[Edit] = []
    for tag, i, i_end, j, j_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            near = new.lines[min(j, len(after) - 1)].number if after else 1
            added += (Edit(new, line, line.number) for line in new.lines[j:j_end])
            removed += (Edit(old, line, near) for line in old.lines[i:i_end])
    return added + removed
