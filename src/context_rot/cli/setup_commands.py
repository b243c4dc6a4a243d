"""The options and help of `init` and `import`."""

import os
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from context_rot.cli import options
from context_rot.cli.options import job_options

_yes = click.option("--yes", "-y", is_flag=True, help="Ask nothing, as with no terminal.")


@click.command()
@options.config
@click.option("--prompt", metavar="FILE", help="The prompt's file, or Python's module:function.")
@click.option(
    "--prompt-key", metavar="A.B", help="Its constant in code, or its key in a data file."
)
@click.option(
    "--sessions",
    multiple=True,
    metavar="PATH",
    help="Logs or fixtures: a file, folder or quoted glob. Repeatable. Logs from outside the"
    " repository are imported.",
)
@click.option(
    "--import-to",
    type=options.FOLDER,
    metavar="DIR",
    help="Import the logs, redacted, into this folder, and use it in their place.",
)
@click.option("--provider", metavar="NAME", help="Default: by the keys that are set, else local.")
@click.option("--model", metavar="NAME", help="The model's name at the provider.")
@click.option("--base-url", metavar="URL", help="The endpoint, if not the provider's own.")
@click.option("--api-key-env", metavar="NAME", help="The variable that holds the key.")
@click.option("--region", metavar="NAME", help="For bedrock.")
@click.option(
    "--workflow",
    "extra_workflows",
    type=click.Choice(["drift", "forks"]),
    multiple=True,
    help="Also write this workflow. Repeatable.",
)
@click.option("--no-workflows", is_flag=True, help="Write no GitHub workflows.")
@click.option("--no-plan", is_flag=True, help="Do not show the plan.")
@click.option(
    "--example",
    is_flag=False,
    flag_value=".",
    type=options.FOLDER,
    metavar="[DIR]",
    help="Instead, write a sample that needs no key, here or in DIR.",
)
@_yes
def init(config: Path, example: Path | None, yes: bool, no_plan: bool, **given: Any) -> None:
    """Find your application, prompt and logs, and write the config and the workflows.

    Overwrites nothing, calls no model, and does not start your application.
    """
    from context_rot.cli import import_view, init_view
    from context_rot.commands.init.choices import InitOptions
    from context_rot.commands.init.command import initialize
    from context_rot.commands.init.find_model import ModelOptions
    from context_rot.commands.init.write_files import write_example

    if example:
        _only_with("without --example", [name for name in given if name != "no_workflows"])
        init_view.print_example(write_example(example / config), example / config)
        return
    if not given["prompt"]:
        _only_with("with --prompt", ["prompt_key"])
    model = (given.pop(key) for key in ("provider", "model", "base_url", "api_key_env", "region"))
    wanted = ModelOptions(*model)
    flags = InitOptions(config, model=wanted, workflows=not given.pop("no_workflows"), **given)
    done = initialize(flags, os.environ, init_view.dialog(yes), import_view.print_import)
    init_view.print_files(done.files, done.extended)
    no_plan |= done.runs_application or not done.has_prompt
    code = 0 if no_plan else init_view.try_plan(config)
    init_view.print_next(done, config, planned=not (no_plan or code))
    raise click.exceptions.Exit(2 if code == 2 else 0)


@click.command("import")
@click.argument("logs", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--out", type=options.FOLDER, required=True, metavar="DIR", help="Where the fixtures go."
)
@click.option("--no-redact", is_flag=True, help="Keep secrets and personal data.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="KEY=NAME",
    help="For logs kept as rows: a key of a suite's `columns`, such as user=question. Repeatable.",
)
@click.option("--suggest", is_flag=True, help="Have the configured model draft probes.")
@click.option(
    "--suggest-sessions",
    type=click.IntRange(1),
    metavar="N",
    help="For how many conversations. Default: a tenth of `samples`.",
)
@click.option("--suite", metavar="NAME", help="Whose model and prompt --suggest uses.")
@options.config
@options.cache_dir
@_yes
def import_(
    logs: tuple[str, ...],
    out: Path,
    no_redact: bool,
    columns: tuple[str, ...],
    suggest: bool,
    suggest_sessions: int | None,
    suite: str | None,
    yes: bool,
    **given: Any,
) -> None:
    """Turn logs into fixtures that you can edit, one for each conversation.

    FILE is a log, a folder or a glob, anywhere on this machine. A fixture that you have edited is
    never overwritten. Exits 2 if a file could not be read, after importing the others.
    """
    from context_rot.cli import import_view
    from context_rot.commands.importing.importer import import_logs
    from context_rot.commands.importing.suggest import choose_subjects
    from context_rot.commands.importing.suites import choose_suite, column_chooser, load_config_only
    from context_rot.config.columns import parse_columns

    if not suggest:
        _only_with("with --suggest", ["suggest_sessions", "suite"])
    with job_options(**given) as job:
        project = load_config_only(job) if suggest else None
        chosen = project and choose_suite(project, suite, out)
        columns_of = column_chooser(job, parse_columns(columns))
        imported = import_logs(logs, out, redact=not no_redact, columns_of=columns_of)
        results = import_view.print_import(imported, out)
        fixtures = [fixture for result in results for fixture in result.fixtures]
        if project and chosen and fixtures:
            subjects = choose_subjects(fixtures, chosen, suggest_sessions)
            import_view.suggest_probes(job, project, chosen, subjects, yes)
    if fixtures:
        import_view.print_next(job, fixtures[0].path, out)
    raise click.exceptions.Exit(2 if not fixtures or any(r.error for r in results) else 0)


def _only_with(condition: str, names: list[str]) -> None:
    source = click.get_current_context().get_parameter_source
    for name in names:
        if source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} applies only {condition}.")


COMMANDS = (init, import_)
