"""The GitHub workflows that `init` writes or adds to.

Each is one job with a step for each config, so the required check keeps its name as configs are
added. A new one begins as the file of its kind in the folder `workflows`.
"""

import json
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from context_rot.commands.init.toolchain import Step
from context_rot.commands.init.workflow_steps import (
    REPOSITORY,
    ConfigNeeds,
    config_steps,
    first_steps,
    steps_text,
)
from context_rot.core.errors import InputError, suggest
from context_rot.core.untyped_json import as_dict, children, dig
from context_rot.files.yamlfile import parse_yaml

FOLDER = ".github/workflows"
EXTRAS = ("drift", "forks")
_EVEN_AFTER_A_FAILURE = "!cancelled()"
_SHARED_INPUTS = ("mode", "fail-on", "advisory", "comment", "github-token")


def workflow_files(
    configs: Sequence[ConfigNeeds],
    *,
    default_branch: str = "main",
    extras: Collection[str] = (),
    existing: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """The text of each of our workflows by its path, with every config in it where that can be.

    `existing` holds the repository's workflows. The pull request and baseline workflows are always
    wanted, and `extras` adds any of `EXTRAS`.
    """
    for extra in sorted(set(extras).difference(EXTRAS)):
        raise InputError(extra, "there is no such workflow", suggest(extra, EXTRAS))
    existing = existing or {}
    jobs = [job for path, text in existing.items() for job in _find_jobs(path, text)]
    files = {job.path: job.text for job in jobs}
    for kind in dict.fromkeys(job.kind for job in jobs):
        # A team may have given its configs a job or a file each.
        alike = [job for job in jobs if job.kind == kind]
        missing = [c for c in configs if all(c.path not in job.configs for job in alike)]
        path, name = alike[0].path, alike[0].name
        [job] = (job for job in _find_jobs(path, files[path]) if job.name == name)
        files[path] = job.with_configs(missing)
    wanted = ["check", "baseline", *extras, *(["review"] if "forks" in extras else [])]
    for kind in (kind for kind in wanted if all(job.kind != kind for job in jobs)):
        path = f"{FOLDER}/context-rot{'' if kind == 'check' else f'-{kind}'}.yml"
        if path in existing:
            files.setdefault(path, existing[path])
        elif steps := _steps(kind, configs):
            start = Path(__file__).with_suffix("").joinpath(f"{kind}.yml").read_text("utf-8")
            start = start.replace("DEFAULT_BRANCH", json.dumps(default_branch, ensure_ascii=False))
            files[path] = start + steps_text([*first_steps(kind), *steps], 6)
    return files


def is_checked(config: str, workflows: Mapping[str, str]) -> bool:
    """Whether any of these workflows runs the config on pull requests."""
    jobs = (job for path, text in workflows.items() for job in _find_jobs(path, text))
    return any(job.kind == "check" and config in job.configs for job in jobs)


def _steps(kind: str, configs: Sequence[ConfigNeeds]) -> list[Step]:
    steps: list[Step] = []
    for config in configs:
        own = config_steps(kind, config)
        steps += _only_if(_EVEN_AFTER_A_FAILURE, own) if steps else own
    return steps


def _only_if(condition: str, steps: Sequence[Step]) -> list[Step]:
    return [{"if": f"${{{{ {condition} }}}}", **step} for step in steps]


@dataclass(frozen=True)
class _Job:
    """The job in an existing workflow that runs context-rot."""

    path: str
    text: str
    name: str
    data: Mapping[str, Any]
    inputs: Sequence[Mapping[str, Any]]
    """Those of each step that runs it."""

    @property
    def kind(self) -> str:
        first = self.inputs[0]
        if first.get("commit"):
            return "review"
        if "drift" in str(first.get("fail-on")) and first.get("refresh"):
            return "drift"
        by_mode = {"baseline": "baseline", "update": "baseline", "comment": "forks"}
        return by_mode.get(str(first.get("mode")), "check")

    @property
    def configs(self) -> set[str]:
        given = (str(inputs.get("config", "context-rot.yml")) for inputs in self.inputs)
        return set(map(posixpath.normpath, (*given, *_texts(dig(self.data, "strategy")))))

    def with_configs(self, configs: Sequence[ConfigNeeds]) -> str:
        """The workflow with steps for these configs at the end of this job, if that can be."""
        steps = [step for config in configs for step in self._steps(config)]
        once = " && strategy.job-index == 0" if dig(self.data, "strategy", "matrix") else ""
        return self._append(_only_if(_EVEN_AFTER_A_FAILURE + once, steps)) if steps else self.text

    def _steps(self, config: ConfigNeeds) -> list[Step]:
        steps = config_steps(self.kind, config)
        if not steps:
            return []
        # The workflow may be older than the inputs that a new one declares.
        given = {
            name: value
            for name, value in steps[-1]["with"].items()
            if "inputs." not in str(value) or f"{name}:" in self.text
        }
        if self.kind == "check":
            given |= {name: v for name, v in self.inputs[0].items() if name in _SHARED_INPUTS}
        return [*steps[:-1], {**steps[-1], "with": given}]

    def _append(self, steps: Sequence[Step]) -> str:
        old = self.data.get("steps")
        if not isinstance(old, list):
            return self.text  # it calls the reusable workflow
        file = parse_yaml(self.text, self.path)
        lines = f"{self.text.rstrip()}\n".split("\n")
        end = file.where("jobs", self.name, "steps", len(old) - 1).line or 1
        dash = re.match(r" *(?=- )", lines[end - 1])
        if not dash:
            return self.text
        for number, line in enumerate(lines[end:], end + 1):
            if line.strip() and line.startswith(f"{dash[0]} "):
                end = number
            elif line.strip() and not line.lstrip().startswith("#"):
                break
        added = steps_text(steps, len(dash[0])).rstrip("\n")
        text = "\n".join([*lines[:end], added, *lines[end:]])
        # YAML has more layouts than the lines above know, and the file is the team's.
        jobs = (job for job in _find_jobs(self.path, text) if job.name == self.name)
        new: list[Any] = next((job.data["steps"] for job in jobs), [])
        return text if new[: len(old)] == old and len(new) == len(old) + len(steps) else self.text


def _find_jobs(path: str, text: str) -> Iterator[_Job]:
    try:
        jobs = dig(parse_yaml(text, path).data, "jobs") if "context-rot" in text else None
    except InputError:
        return
    for name, job in as_dict(jobs).items():
        steps = dig(job, "steps")
        steps = steps if isinstance(steps, list) else [job]
        inputs = [given for step in steps if (given := _inputs(step)) is not None]
        if inputs and not inputs[0].get("shard"):
            found = _Job(path, text, name, job, inputs)
            if found.kind != "check" or "pull_request" in text:
                yield found


def _inputs(step: Any) -> Mapping[str, Any] | None:
    """The action's inputs, if this step runs it."""
    if re.match(rf"{re.escape(REPOSITORY)}[/@]", str(dig(step, "uses"))):
        return as_dict(dig(step, "with"))
    if "context-rot action" in str(dig(step, "run")):
        return {
            name.removeprefix("INPUT_").lower().replace("_", "-"): value
            for name, value in as_dict(dig(step, "env")).items()
            if name.startswith("INPUT_")
        }
    return None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for _, inner in children(value):
            yield from _texts(inner)
    else:
        yield str(value)
