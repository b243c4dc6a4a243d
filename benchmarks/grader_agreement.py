"""How often the graders agree with published verdicts. Calls no model.

    python benchmarks/grader_agreement.py TABLES

TABLES holds these published files:

ifeval/en_input_data.jsonl
    Google's IFEval prompts, from data/ in lightblue-tech/M-IFEval (Apache-2.0).
ifeval/eval_results_strict_gpt-4o-2024-08-06.jsonl
    evaluations/en_input_response_data_gpt-4o-2024-08-06/eval_results_strict.jsonl there.
chroma/gpt_4_1_longmemeval_focused_evaluated.csv
    From results/ in chroma-core/context-rot (MIT).

No check counts sentences, so that type of instruction is left out. Five types have no failing
reply, so `language` is also held against wrong languages.
"""

import argparse
import asyncio
import csv
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from context_rot.core.chat import Reply, Request
from context_rot.core.golden import Check, Expect, Probe
from context_rot.grading import Outcome, grade

IFEVAL_TARGET = 0.98
CHROMA_TARGET = 0.92
SHORT = "1 to 3 words"
REPLIES = Path(__file__).parents[1] / "tests/grading/replies"

Checks = list[tuple[str, Any]]


@dataclass(frozen=True)
class Row:
    name: str
    checks: str
    pairs: Sequence[tuple[bool | None, bool]]
    """Our verdict and theirs. A check that did not apply counts as a disagreement."""

    @property
    def agreed(self) -> int:
        return sum(ours == theirs for ours, theirs in self.pairs)

    @property
    def rate(self) -> float:
        return self.agreed / len(self.pairs)

    def __str__(self) -> str:
        failed = sum(not theirs for _, theirs in self.pairs)
        lenient = sum(bool(ours) and not theirs for ours, theirs in self.pairs)
        cells = (self.name, self.checks, len(self.pairs), failed, f"{self.rate:.1%}", lenient)
        return f"| {' | '.join(map(str, cells))} |"


def _times(pattern: str, relation: str, count: int) -> Checks:
    name = "matches" if relation == "at least" else "not_matches"
    return [(name, rf"\A(?>[\s\S]*?(?:{pattern})){{{count}}}")]


def _exactly(pattern: str, count: int) -> Checks:
    return _times(pattern, "at least", count) + _times(pattern, "less than", count + 1)


def _words(relation: str, num_words: int) -> Checks:
    return [("min_words", num_words) if relation == "at least" else ("max_words", num_words - 1)]


# Each instruction as a user would write it down, from the arguments that IFEval gives it.
INSTRUCTIONS: dict[str, Callable[..., Checks]] = {
    "english_capital": lambda: [("not_matches", r"\p{Ll}"), ("language", "en")],
    "english_lowercase": lambda: [("not_matches", r"\p{Lu}"), ("language", "en")],
    "repeat_prompt": lambda prompt_to_repeat: [("starts_with", prompt_to_repeat)],
    "two_responses": lambda: _exactly(r"\S\s*\*{6}\s*\S", 1),
    "number_placeholders": lambda num_placeholders: _times(
        r"\[.*?\]", "at least", num_placeholders
    ),
    "postscript": lambda postscript_marker: [("contains", postscript_marker)],
    "constrained_response": lambda: [("matches", r"My answer is (yes|no|maybe)\.")],
    "json_format": lambda: [("json_schema", {})],
    "multiple_sections": lambda section_spliter, num_sections: _times(
        rf"{re.escape(section_spliter)} ?\d", "at least", num_sections
    ),
    "number_bullet_lists": lambda num_bullets: _exactly(r"(?m:^[ \t]*[-*] )", num_bullets),
    "number_highlighted_sections": lambda num_highlights: _times(
        r"\*[^\n*]+\*", "at least", num_highlights
    ),
    "title": lambda: [("matches", r"<<[^\n]+>>")],
    "existence": lambda keywords: [("contains", keywords)],
    "forbidden_words": lambda forbidden_words: [("not_contains", forbidden_words)],
    "frequency": lambda keyword, relation, frequency: _times(
        f"(?i:{re.escape(keyword)})", relation, frequency
    ),
    "letter_frequency": lambda letter, let_relation, let_frequency: _times(
        f"(?i:{re.escape(letter)})", let_relation, let_frequency
    ),
    "response_language": lambda language: [("language", language)],
    "number_paragraphs": lambda num_paragraphs: _exactly(r"\S\s*\*\*\*\s*\S", num_paragraphs - 1),
    "nth_paragraph_first_word": lambda first_word, num_paragraphs, nth_paragraph: [
        *_exactly(r"\n\n+(?=\s*\S)", num_paragraphs - 1),
        ("matches", rf"(?is)\A(?>.*?\n\n+){{{nth_paragraph - 1}}}\W*{re.escape(first_word)}\b"),
    ],
    "capital_word_frequency": lambda capital_relation, capital_frequency: _times(
        r"\b\p{Lu}+(?:-\p{Lu}+)*\b", capital_relation, capital_frequency
    ),
    "number_words": _words,
    "no_comma": lambda: [("not_contains", ",")],
    "end_checker": lambda end_phrase: [("ends_with", end_phrase)],
    "quotation": lambda: [("starts_with", '"'), ("ends_with", '"')],
}


async def _no_judge(_request: Request) -> Reply:
    raise AssertionError("nothing here needs a judge")


def _grade(probe: Probe, text: str) -> Outcome:
    return asyncio.run(grade(probe, (), Reply(text), _no_judge))


def _lines(path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _instructions(tables: Path) -> Iterator[tuple[str, Any, Any]]:
    """Each instruction's type and arguments, with the reply and IFEval's verdict on it."""
    prompts = _lines(tables / "ifeval/en_input_data.jsonl")
    results = _lines(tables / "ifeval/eval_results_strict_gpt-4o-2024-08-06.jsonl")
    for prompt, result in zip(prompts, results, strict=True):
        columns = prompt["instruction_id_list"], prompt["kwargs"], result["follow_instruction_list"]
        for name, arguments, kept in zip(*columns, strict=True):
            yield name.rpartition(":")[2], arguments, {**result, "kept": kept}


def ifeval(tables: Path) -> list[Row]:
    pairs, used = defaultdict(list), defaultdict(set)
    for name, arguments, result in _instructions(tables):
        if name in INSTRUCTIONS:
            checks = tuple(Check(*check) for check in INSTRUCTIONS[name](**arguments))
            outcome = _grade(Probe(name, result["prompt"], checks=checks), result["response"])
            pairs[name].append((outcome.adherence, result["kept"]))
            used[name].update(f"`{check.name}`" for check in checks)
    return [Row(name, ", ".join(sorted(used[name])), pairs[name]) for name in sorted(pairs)]


def wrong_languages(tables: Path) -> list[bool | None]:
    """IFEval has no reply in a wrong language, so hold each against every other one asked for."""
    replies = [
        (arguments["language"], result["response"])
        for name, arguments, result in _instructions(tables)
        if name == "response_language"
    ]
    codes = sorted({"en", *(code for code, _ in replies)})
    return [
        _grade(Probe("language", "", checks=(Check("language", other),)), text).adherence
        for code, text in replies
        for other in codes
        if other != code
    ]


def chroma(tables: Path) -> list[Row]:
    """Each reference answer is used as `expect` just as it stands."""
    pairs: dict[str, list[tuple[bool | None, bool]]] = {
        name: [] for name in (SHORT, "4 to 6 words", "7 words or more")
    }
    path = tables / "chroma/gpt_4_1_longmemeval_focused_evaluated.csv"
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            probe = Probe(row["custom_id"], row["question"], Expect(any=(row["answer"],)))
            words = len(row["answer"].split())
            group = list(pairs)[(words > 3) + (words > 6)]
            theirs = row["llm_judge_output"] == "true"
            pairs[group].append((_grade(probe, row["output"]).recall, theirs))
    return [Row(name, "`expect`", found) for name, found in pairs.items()]


def labelled_replies() -> Iterator[tuple[Probe, str, bool]]:
    """The synthetic, model-labelled replies that the tests keep: probe, reply and label."""
    for path in sorted(REPLIES.glob("*.jsonl")):
        for number, row in enumerate(_lines(path), 1):
            parts = {"any": [row["expect"]]} if isinstance(row["expect"], str) else row["expect"]
            expect = Expect(**{k: tuple(v) if isinstance(v, list) else v for k, v in parts.items()})
            others = {key: tuple(row.get(key, ())) for key in ("reject", "stale")}
            probe = Probe(f"{path.stem}-{number}", row["ask"], expect, kind=row["kind"], **others)
            yield probe, row["reply"], row["right"]


def labelled() -> list[Row]:
    pairs = defaultdict(list)
    for probe, text, right in labelled_replies():
        pairs[probe.id.rpartition("-")[0]].append((_grade(probe, text).recall, right))
    return [Row(name, "`expect`", found) for name, found in pairs.items()]


def _print(first_column: str, rows: Sequence[Row]) -> None:
    print(f"| {first_column} | Graded with | Replies | They fail | Agreement | Only we pass |")
    print("|---|---|--:|--:|--:|--:|", *rows, "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path, help="the folder that holds ifeval/ and chroma/")
    tables = parser.parse_args().tables
    try:
        instructions, answers = ifeval(tables), chroma(tables)
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. --help says where it is published.")
    _print("IFEval instruction", instructions)
    wrong = wrong_languages(tables)
    print(
        f"Held against a wrong language {len(wrong)} times: {wrong.count(False)} caught, "
        f"{wrong.count(None)} too short to tell, {wrong.count(True)} passed.\n"
    )
    _print("LongMemEval answer", answers)
    _print("Model-labelled replies", labelled())
    missed = [row for row in instructions if row.rate < IFEVAL_TARGET]
    missed += [row for row in answers if row.name == SHORT and row.rate < CHROMA_TARGET]
    for row in missed:
        print(f"Under target: {row.name}, {row.agreed} of {len(row.pairs)}.")


if __name__ == "__main__":
    main()
