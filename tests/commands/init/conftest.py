import pytest

from context_rot.project.tokenizers import Tokenizers
from tests.commands.init.newcomer import Newcomer


@pytest.fixture(autouse=True)
def _no_vocabulary_download(monkeypatch):
    """`init` leaves `tokenizer` at its default, which would be fetched."""
    choose = Tokenizers.choose
    monkeypatch.setattr(
        Tokenizers, "choose", lambda self, _, *rest: choose(self, "estimate", *rest)
    )
    monkeypatch.delenv("AWS_REGION", raising=False)


@pytest.fixture
def newcomer(tmp_path):
    return lambda files=None, **options: Newcomer(tmp_path / "repo", files, **options)


@pytest.fixture
def simulated(model):
    return ("--base-url", model.base_url, "--model", "simulated")
