import pytest

from context_rot.targets.app import script_writer, warm_up


@pytest.fixture(autouse=True, scope="module")
def _short_runs():
    """Fewer probes, and a shorter watch for late calls, which these applications make at once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(script_writer, "PROBES", 3)
        patch.setattr(warm_up, "_WATCH_SECONDS", 0.02)
        yield
