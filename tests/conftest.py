import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.project import Project
from tests.support.simulated import SimulatedModel

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

_OUTSIDE = ("GITHUB_", "INPUT_", "GITLAB_", "CI_", "CONTEXT_ROT_", "AWS_BEARER", "AZURE_")
_ENDINGS = ("_API_KEY", "_BASE_URL", "_PROXY")


@pytest.fixture(autouse=True)
def _no_real_services(monkeypatch):
    """No test may find a real key, endpoint or pull request in the environment."""
    for name in list(os.environ):
        if name.startswith(_OUTSIDE) or name.upper().endswith(_ENDINGS):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def corpus():
    """Third-party logs, prompts and published results, kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("the corpus of third-party files is not beside this checkout")
    return folder


@pytest.fixture
def model():
    with SimulatedModel() as simulated:
        yield simulated


@pytest.fixture
def project(tmp_path, model):
    return Project(tmp_path / "repo", model.base_url)
