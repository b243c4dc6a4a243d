"""What a stranger's change may not do while the repository's secrets are at hand."""

from dataclasses import replace

from context_rot.config.model import Model
from context_rot.config.settings import Config
from context_rot.core.errors import SkippedError

_INSTEAD = "A maintainer can run the check by pushing the change to a branch of this repository."


def require_harmless(head: Config, base: Config | None) -> None:
    if base is None:
        raise SkippedError(f"A fork's config is not used when the base has none. {_INSTEAD}")
    # A suite that head removed is still run on head's files.
    if any(suite.setup.runs_python for suite in {**base.suites, **head.suites}.values()):
        raise SkippedError(f"A fork's Python hooks are never run beside secrets. {_INSTEAD}")
    if any(suite.setup.app for suite in (*base.suites.values(), *head.suites.values())):
        raise SkippedError(
            "A fork's application is never run beside secrets. The request check needs none: run"
            " it on `pull_request`, or in the fork's own pipeline."
        )
    trusted = [_connection(model) for model in base.models]
    if any(_connection(model) not in trusted for model in head.models):
        raise SkippedError(
            f"A fork's endpoints, key names, headers and prices are never used. {_INSTEAD}"
        )


def _connection(model: Model) -> Model:
    """All but the choice of model and parameters. A local model's name is a path or a download."""
    return replace(model, name=model.name if model.provider == "local" else "", params={})
