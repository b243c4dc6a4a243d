"""What `compare` says a variant costs, why it loses, and how to adopt it."""

from context_rot.compare.variant_result import judge
from context_rot.config.settings import Budget
from context_rot.files.yamlfile import parse_yaml
from tests.compare.test_compare import run_compare
from tests.compare.test_variant_result import pairs_of
from tests.support.project import Project
from tests.targets.app.test_with_model import shop


def test_a_sliding_window_loses_the_prefix_cache_and_so_costs_more(tmp_path, model):
    def session_costs(**cache):
        price = {"input": 1, "output": 4, **cache}
        suite = {"variants": {"window": {"history": {"keep_last": 3000}}}}
        project = Project(
            tmp_path, model.base_url, model={"price": price}, suite=suite, lengths=[3000, 8000]
        )
        run = run_compare(project, "--samples", "5")
        entries = (run.report["current"], run.variants["window"])
        return [entry["measured"]["lengths"][-1]["session_cost"]["head"] for entry in entries]

    whole, window = session_costs()
    assert window < whole
    cached_whole, cached_window = session_costs(cached_input=0.1)
    assert cached_whole < 0.4 * whole
    assert cached_whole < cached_window


def test_deleted_facts_are_never_called_noise():
    pairs = pairs_of(lambda n, c, p: (True, not (n == 32_000 and c < 3 and p == 0)))
    lost = [pair.case for pair in pairs if not pair.head.recall]
    assert "may be noise" in judge(pairs, Budget(), 1).reason
    every = judge(pairs, Budget(), 1, set(lost))
    assert (every.status, "deletes 3 facts" in every.reason) == ("worse", True)
    one = judge(pairs, Budget(), 1, set(lost[:1]))
    assert (one.status, "noise" in one.reason) == ("unclear", False)


def test_an_applications_winner_is_adopted_without_its_secrets(tmp_path, model):
    env = {"EXTRA": "[reach=1]", "REGION": "private-region", "DB_PASSWORD": "old-sesame"}
    project = shop(tmp_path, model, "SYSTEM += os.environ['EXTRA']", env=env)
    variant = {"env": {"EXTRA": "Be kind.", "DB_PASSWORD": "new-sesame"}, "model": {"name": "big"}}
    project.suite["variants"] = {"kind": variant}
    project.suite["model"]["price"] = {"input": 1, "output": 4, "cached_input": 0.1}
    project.save()
    run = run_compare(project)
    keys = parse_yaml(run.advice["snippet"], "snippet").data["suites"]["support"]
    assert (list(keys), keys["app"]["env"]["EXTRA"]) == (["app"], "Be kind.")
    assert "`model.name` in your application's code" in " ".join(run.advice["reasons"])
    files = (project.folder / ".context-rot/report").glob("compare.*")
    for text in (run.output, *(file.read_text() for file in files)):
        assert "sesame" not in text
        assert "private-region" not in text
