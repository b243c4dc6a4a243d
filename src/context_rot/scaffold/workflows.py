"""The GitHub workflows that `init` writes, from the templates in the folder of the same name."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

from context_rot.core.errors import InputError, suggest
from context_rot.core.hashing import digest

REPOSITORY = "context-rot/context-rot"
RELEASE = "v1"
EXTRAS = ("drift", "forks")


def workflow_files(
    config: str,
    *,
    keys: Sequence[str] = (),
    in_container: bool = True,
    default_branch: str = "main",
    extras: Collection[str] = (),
    more_configs: Sequence[str] = (),
    local_model: bool = False,
    requirements: str | None = None,
) -> dict[str, str]:
    """Each file's text by its path. All paths are from the repository's root.

    The pull request and baseline workflows are always written, and `extras` adds any of `EXTRAS`.
    `local_model` and `requirements` (the team's own requirements file, or the folder of its
    project) need the runner's Python, so either overrides `in_container`.
    """
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    for extra in sorted(set(extras).difference(EXTRAS)):
        raise InputError(extra, "there is no such workflow", suggest(extra, EXTRAS))
    if not all(re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) for key in keys):
        remedy = "Give the name of the variable that holds the key, such as MODEL_API_KEY."
        raise InputError("api_key_env", "this is not the name of a variable", remedy)
    configs = _named(list(dict.fromkeys((config, *more_configs))))
    several = len(configs) > 1
    # Not Jinja's usual braces, which GitHub's expressions also use.
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_suffix("")),
        undefined=StrictUndefined,
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["scalar"] = _scalar
    templates.globals.update(
        repository=REPOSITORY,
        release=RELEASE,
        configs=configs,
        several=several,
        config="${{ matrix.config }}" if several else _scalar(config),
        name="${{ matrix.name }}" if several else "context-rot",
        keys=list(map(_key, keys)),
        in_container=in_container and not local_model and not requirements,
        local_model=local_model,
        requirements=_install_arguments(requirements),
        default_branch=default_branch,
    )
    wanted = {"check": "", "baseline": "-baseline"} | {e: f"-{e}" for e in EXTRAS if e in extras}
    return {
        f".github/workflows/context-rot{ending}.yml": templates.get_template(f"{name}.j2").render()
        for name, ending in wanted.items()
    }


def _named(configs: Sequence[str]) -> dict[str, str]:
    """Each config by a name that suits a job, an artifact and a branch."""
    named: dict[str, str] = {}
    for path in configs:
        stem = posixpath.splitext(path)[0].removesuffix("/context-rot")
        name = re.sub(r"[^a-z0-9]+", "-", stem.lower()).strip("-")
        if not name or name in named:
            name = f"{name}-{digest(path)[:6]}".lstrip("-")
        named[name] = path
    return named


def _key(variable: str) -> str:
    # No secret's name may start with GITHUB_, but for the job's own token.
    secret = variable if variable == "GITHUB_TOKEN" else variable.removeprefix("GITHUB_")
    return f"{variable}: ${{{{ secrets.{secret} }}}}"


def _install_arguments(requirements: str | None) -> str:
    if not requirements:
        return ""
    if requirements.endswith((".txt", ".in", ".lock", ".toml")):
        return f"--requirement {shlex.quote(_literal(requirements))}"
    return shlex.quote(_literal("." if requirements == "." else f"./{requirements}"))


def _literal(text: str) -> str:
    if "${{" in text or not text.isprintable():
        raise InputError(ascii(text), "a workflow cannot hold this name", "Rename it.")
    return text


def _scalar(text: str) -> str:
    """Quoted unless YAML is sure to read it as the same text."""
    plain = re.fullmatch(r"[A-Za-z][\w./-]*", text, re.ASCII) and not re.fullmatch(
        r"y|n|yes|no|on|off|true|false|null", text, re.IGNORECASE
    )
    return text if plain else json.dumps(_literal(text), ensure_ascii=False)
