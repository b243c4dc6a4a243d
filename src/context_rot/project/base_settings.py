"""The settings that a pull request takes from its base, so that it cannot ease its own test."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from context_rot.baseline.model import Baseline
from context_rot.config.model import Model
from context_rot.config.settings import Config, Suite


def find_renames(base: Config | None, head: Config, baseline: Baseline) -> dict[str, str]:
    """New names by old, so that a suite cannot shed its base along with its name.

    A suite is known by its sessions; a baseline, which does not keep them, by its prompt.
    """
    if base:
        before = {name: repr(suite.sessions) for name, suite in base.suites.items()}
        after = {name: repr(suite.sessions) for name, suite in head.suites.items()}
    else:
        before = {name: repr(record.settings.get("prompt")) for name, record in baseline.items()}
        after = {
            name: repr(suite.setup.written.get("prompt")) for name, suite in head.suites.items()
        }
    gone = {name: mark for name, mark in before.items() if name not in after}
    added = {name: mark for name, mark in after.items() if name not in before}
    return {
        old: new
        for old, mark in gone.items()
        for new in added
        if added[new] == mark and [*gone.values(), *added.values()].count(mark) == 2
    }


def renamed(base: Config, renames: Mapping[str, str]) -> Config:
    suites = (replace(suite, name=renames.get(name, name)) for name, suite in base.suites.items())
    return replace(base, suites={suite.name: suite for suite in suites})


def with_base_settings(base: Config, head: Config) -> Config:
    # Or a change could lift the cap and pass the cost budget by editing a price.
    prices = {model.label: model.price for model in base.models}

    def priced(model: Model) -> Model:
        return replace(model, price=prices.get(model.label, model.price))

    suites = dict(base.suites)
    for name, suite in head.suites.items():
        own = base.suites.get(name, suite)
        if suite.setup.app and own.setup.app and not suite.setup.models:
            # Removing the model would switch off the measurement of this very change.
            setup = replace(suite.setup, model=own.setup.model, more_models=own.setup.more_models)
            suite = replace(suite, setup=setup)
        suites[name] = replace(
            _with_models(suite, priced),
            lengths=own.lengths,
            samples=own.samples,
            budget=own.budget,
            canaries=own.canaries,
            watch=own.watch,
            shuffle_filler=own.shuffle_filler,
        )
    return replace(base, suites=suites, concurrency=head.concurrency)


def billing_settings(config: Config) -> object:
    """What decides whether an initial run fits the cap, besides the setups and their sessions."""
    sizes = {name: (suite.lengths, suite.samples) for name, suite in config.suites.items()}
    prices = {model.label: model.price for model in config.models}
    return sizes, prices, config.budget.spend_usd, config.budget.spend_tokens


def _with_models(suite: Suite, change: Callable[[Model], Model]) -> Suite:
    history = suite.setup.history
    if (summarize := history.summarize) and summarize.model:
        history = replace(history, summarize=replace(summarize, model=change(summarize.model)))
    more = tuple(map(change, suite.setup.more_models))
    setup = replace(suite.setup, model=change(suite.setup.model), more_models=more, history=history)
    return replace(suite, setup=setup, judge=suite.judge and change(suite.judge))
