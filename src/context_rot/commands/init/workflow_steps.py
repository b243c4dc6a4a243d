"""The steps that run one config in each GitHub workflow, as data and as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from context_rot.commands.init.toolchain import Step
from context_rot.core.errors import InputError
from context_rot.files.yaml_writer import dump
from context_rot.project.config_file import short_name

REPOSITORY = "context-rot/context-rot"
RELEASE = "v1"
HOST_ACTION = f"{REPOSITORY}/host@{RELEASE}"

_PINS = {
    "actions/cache": "55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0",
    "actions/checkout": "3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1",
    "actions/download-artifact": "3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1",
    "actions/setup-node": "249970729cb0ef3589644e2896645e5dc5ba9c38 # v6.5.0",
    "actions/setup-python": "ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0",
    f"{REPOSITORY}/host": f"{RELEASE} # zizmor: ignore[unpinned-uses]",
}
_INPUTS: dict[str, Step] = {
    "check": {"advisory": False},
    "baseline": {
        "mode": "update",
        "advisory": False,
        "refresh": "${{ inputs.refresh }}",
        "accept": "${{ inputs.accept }}",
    },
    # A cache of its own, which is not kept: drifted replies are not for pull requests to reuse.
    "drift": {"refresh": True, "fail-on": "drift", "cache-dir": "${{ runner.temp }}/drift"},
    "review": {"commit": "${{ inputs.commit }}", "accept": "${{ inputs.accept }}"},
}


@dataclass(frozen=True)
class ConfigNeeds:
    """What a job needs to run one config."""

    path: str
    """From the repository's root."""
    keys: Sequence[str] = ()
    install: Sequence[Step] = ()
    """The steps that bring the toolchain and the packages of its application or its hooks."""
    local_model: bool = False

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) for key in self.keys):
            remedy = "Give the name of the variable that holds the key, such as MODEL_API_KEY."
            raise InputError("api_key_env", "this is not the name of a variable", remedy)
        if "${{" in self.path or not self.path.isprintable():
            raise InputError(ascii(self.path), "a workflow cannot hold this name", "Rename it.")
        if "${{" in str(self.install):
            raise InputError("app.setup", "a workflow cannot hold `${{`", "Move it to a script.")


def first_steps(workflow: str) -> list[Step]:
    depth = {"fetch-depth": 2} if workflow == "check" else {}
    checkout = {"uses": "actions/checkout", "with": {**depth, "persist-credentials": False}}
    return [] if workflow == "forks" else [checkout]


def config_steps(workflow: str, config: ConfigNeeds) -> list[Step]:
    """The last of them runs the action."""
    if workflow == "forks":
        return _relay_steps(config.path)
    step = {"uses": HOST_ACTION, "with": {"config": config.path, **_INPUTS[workflow]}}
    if config.keys:
        step["env"] = {key: _secret(key) for key in config.keys}
    if workflow == "review":
        # With no key to withhold, a fork's own run has a verdict already.
        return [step] if config.keys else []
    return [*config.install, *([_model_cache(config.path)] if config.local_model else []), step]


def steps_text(steps: Sequence[Step], indent: int) -> str:
    """The items of a `steps` list, with each action pinned. `indent` is that of their dashes."""

    def pinned(found: re.Match[str]) -> str:
        return f"{found[1]}{found[2]}@{_PINS[found[2]]}" if found[2] in _PINS else found[0]

    text = dump({"steps": list(steps)}, indent - 2).partition("\n")[2]
    return re.sub(rf"(?m)^([ -]{{{indent + 2}}}uses: )([\w./-]+)(@\S+)?$", pinned, text)


def _relay_steps(config: str) -> list[Step]:
    name = f"{short_name(config)}-report"
    download = {
        "name": name,
        "path": name,
        "run-id": "${{ github.event.workflow_run.id }}",
        "github-token": "${{ github.token }}",
    }
    return [
        # Without the artifact, the comment says that there is no report.
        {"uses": "actions/download-artifact", "continue-on-error": True, "with": download},
        {"uses": HOST_ACTION, "with": {"config": config, "mode": "comment", "report-dir": name}},
    ]


def _model_cache(config: str) -> Step:
    quoted = config.replace("'", "''")
    key = f"{short_name(config)}-model-${{{{ hashFiles('{quoted}') }}}}"
    return {"uses": "actions/cache", "with": {"path": "~/.cache/huggingface", "key": key}}


def _secret(variable: str) -> str:
    # No secret's name may start with GITHUB_, but for the job's own token.
    secret = variable if variable == "GITHUB_TOKEN" else variable.removeprefix("GITHUB_")
    return f"${{{{ secrets.{secret} }}}}"
