"""Take a repository through a team's first weeks, under `act` and under `gitlab-ci-local`.

Both run on this machine, with no Docker, against a simulated model and stand-ins for GitHub and
GitLab on loopback. The action is installed from the last commit, with pip.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from scripts.try_ci import github, gitlab
from scripts.try_ci.team import ROOT, Team
from tests.support.github import GitHub
from tests.support.gitlab import GitLab
from tests.support.repo import Repo
from tests.support.simulated import SimulatedModel

STORIES = {
    "workflows": (GitHub, github.generated_workflows, "act"),
    "forks": (GitHub, github.forks, "act"),
    "readme": (GitHub, github.readme_and_service, "act"),
    "gitlab": (GitLab, gitlab.template, "gitlab-ci-local"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=STORIES, action="append", help="Repeatable.")
    parser.add_argument("--keep", type=Path, help="A folder in which the jobs' logs stay.")
    given = parser.parse_args()
    stories = {name: STORIES[name] for name in given.only or STORIES}
    for _, _, program in stories.values():
        if not shutil.which(program):
            parser.error(f"{program} is not on the PATH")
    with tempfile.TemporaryDirectory(prefix="context-rot-") as temporary:
        folder = (given.keep or Path(temporary)).resolve()
        shutil.rmtree(folder / "store", ignore_errors=True)
        for name, (kind, story, _) in stories.items():
            shutil.rmtree(folder / name, ignore_errors=True)
            source = Repo(folder / name / "source")
            Repo(ROOT).git("clone", "--quiet", str(ROOT), str(source.path))
            source.git("tag", "--force", "v1")
            print(f"{name}, at {source.sha()[:7]}:", flush=True)
            with SimulatedModel() as model, kind(folder / name) as host:
                story(Team(host, model, source.path))
    print("Everything went as it should.")


main()
