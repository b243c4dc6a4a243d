"""Markdown that shows text as it is, on GitHub and GitLab, and fits a size limit.

Both sites find mentions and references after rendering, so a backslash does not stop them. They
leave code alone: any word that could mean something is therefore set as code.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from context_rot.report.tables import Cell, Table
from context_rot.report.text import clip, one_line, split_code, visible

_MEANINGFUL = re.compile(
    r"""[@\#<>\[\]{}|\\`*_~&^]      # markup, mentions, references
    | :.*: | [!%]["\w]              # emoji; GitLab's merge requests and milestones
    | :[/:+-] | ^[/:].              # addresses, workflow commands, quick actions
    | \w\.[^\W\d] | www             # hosts
    | [a-z]-\d | [0-9a-f]{7}        # tickets, commits
    | \$(?![\d,.]+$)                # mathematics, but not a price
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")
_MAX_ROWS = 60
_MAX_COLUMNS = 13


def code(text: str, limit: int = 300) -> str:
    """One line of code, whatever `text` holds."""
    text = clip(visible(text).strip(), limit).replace("\n", " ⏎ ")
    # Comments are found by a marker in their source, which a reply must not be able to quote.
    text = text.replace("<!--", "<!\u2060--") or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def code_block(text: str, language: str = "") -> str:
    """Lines of code, whatever `text` holds."""
    text = visible(text).replace("<!--", "<!\u2060--").removesuffix("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def prose(sentence: str, limit: int = 700) -> str:
    """One line of text. What stands between backticks is code."""
    runs: list[tuple[str, bool]] = []
    for run, is_code in split_code(one_line(sentence, limit)):
        runs += [(run, True)] if is_code else _words(run)
    # Two code spans that touched would read as one with a longer fence.
    joined = (
        ("".join(text for text, _ in group), is_code)
        for is_code, group in groupby((run for run in runs if run[0]), key=lambda run: run[1])
    )
    line = "".join(code(text, limit) if is_code else text for text, is_code in joined)
    return _BLOCK_START.sub(r"\1\\", line)


def _words(run: str) -> Iterable[tuple[str, bool]]:
    for word in re.split("( )", run):
        rest = word.lstrip("(")
        core = rest.rstrip(".,;)")
        if word in _ENTITIES:
            yield _ENTITIES[word], False
        elif _MEANINGFUL.search(core):
            yield word[: len(word) - len(rest)], False
            yield core, True
            yield rest[len(core) :], False
        else:
            yield word.replace("$", r"\$"), False


def bullets(sentences: Sequence[str], most: int) -> str:
    lines = [f"- {prose(sentence)}" for sentence in sentences[:most]]
    if len(sentences) > most:
        lines.append(f"- And {len(sentences) - most:,} more, in the full report.")
    return "\n".join(lines)


def table(content: Table) -> str:
    """The rows and the note. The title is the caller's to place."""
    header = [Cell(name) for name in content.header]
    rule = "|:--|" + "--:|" * (len(header[:_MAX_COLUMNS]) - 1)
    lines = [_row(header), rule, *map(_row, content.rows[:_MAX_ROWS])]
    cut = len(content.rows) > _MAX_ROWS or len(header) > _MAX_COLUMNS
    note = f"{content.note} The full report has the rest." if cut else content.note
    return "\n".join(lines) + (f"\n\n{small(prose(note))}" if note else "")


def _row(cells: Sequence[Cell]) -> str:
    texts = ((prose(cell.text, 120).replace("|", r"\|"), cell.marked) for cell in cells)
    shown = [f"**{text}**" if marked else text for text, marked in texts][:_MAX_COLUMNS]
    return f"| {' | '.join(shown)} |"


def small(markdown: str) -> str:
    return f"<sub>{markdown}</sub>"


@dataclass(frozen=True, eq=False)
class Frame:
    """Markup that encloses a run of blocks, if any of them is kept."""

    opening: str
    closing: str = ""


def fold(summary: str) -> Frame:
    """A closed section. Markdown is not read in its summary, so that is set as HTML code."""
    runs = (
        f"<code>{_entities(run)}</code>" if is_code else run for run, is_code in split_code(summary)
    )
    return Frame(f"<details><summary>{''.join(runs)}</summary>", "</details>")


def _entities(text: str) -> str:
    return re.sub(r"[^\w .-]", lambda match: f"&#{ord(match[0])};", text)


@dataclass(frozen=True)
class Block:
    rank: int
    """The lowest is dropped last. Among equals, the later block goes first."""
    text: str
    frames: tuple[Frame, ...] = ()
    """Outermost first."""


def fit(blocks: Sequence[Block], limit: int, notice: str) -> str:
    """The blocks in order, less whole ones past `limit` bytes. `notice` says that some went."""
    blocks = [block for block in blocks if block.text]
    kept = _choose(blocks, limit)
    if len(kept) < len(blocks) and (shorter := _choose(blocks, limit - _size(notice))):
        kept = [*shorter, Block(0, notice)]
    parts: list[str] = []
    inside: tuple[Frame, ...] = ()
    for block in [*kept, Block(0, "")]:
        parts += [frame.closing for frame in reversed(inside) if frame not in block.frames]
        parts += [frame.opening for frame in block.frames if frame not in inside]
        parts.append(block.text)
        inside = block.frames
    return "".join(f"{part}\n\n" for part in parts if part)[:-1]


def _choose(blocks: Sequence[Block], room: int) -> list[Block]:
    chosen: list[int] = []
    paid: set[Frame] = set()
    full_at: int | None = None
    for index in sorted(range(len(blocks)), key=lambda i: blocks[i].rank):
        block = blocks[index]
        if full_at is not None and block.rank > full_at:
            break
        frames = set(block.frames) - paid
        cost = _size(block.text) + sum(_size(f.opening) + _size(f.closing) for f in frames)
        if cost > room:
            full_at = block.rank
            continue
        room -= cost
        paid |= frames
        chosen.append(index)
    return [blocks[index] for index in sorted(chosen)]


def _size(part: str) -> int:
    return len(part.encode()) + 2 if part else 0
