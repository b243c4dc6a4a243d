"""The stories on GitHub, under `act`."""

import re
import shutil

from scripts.try_ci.team import APP_CONFIG, KEY, ROOT, UPGRADE, prompt
from tests.support.github import TOKEN

_FOLDER = ".github/workflows"
_OWN = "context-rot/context-rot"
_VARIABLES = ("API_URL", "GRAPHQL_URL", "REPOSITORY", "RUN_ATTEMPT", "RUN_ID", "SERVER_URL")


def act(team, job, workflow="context-rot", ref="refs/heads/main", secrets=KEY):
    host, env = team.host, job.env
    workflows = (job.workspace if any(job.workspace.iterdir()) else host.origin.path) / _FOLDER
    files = [*workflows.iterdir(), team.source / "host/action.yml"]
    files.append(team.source / _FOLDER / "service.yml")
    used = re.findall(r"uses: actions/([\w-]+)[\w/]*@(\w+)", "".join(f.read_text() for f in files))
    actions = {f"actions/{name}@{at}": ROOT / "tests/support/actions" / name for name, at in used}
    variables = {f"GITHUB_{name}": env[f"GITHUB_{name}"] for name in _VARIABLES} | {
        "GITHUB_REF": ref,
        "SHA_REF": env["GITHUB_SHA"],
        "CONTEXT_ROT_SOURCE": team.source,
        "ORIGIN": host.origin.path,
        "STORE": host.folder.parent / "store",
    }
    options = {
        "--local-repository": {**actions, f"{_OWN}@v1": team.source},
        "--env": variables,
        "--secret": {**secrets, "GITHUB_TOKEN": TOKEN},
    }
    command = [
        *("act", env["GITHUB_EVENT_NAME"], "--workflows", workflows / f"{workflow}.yml"),
        *("--eventpath", env["GITHUB_EVENT_PATH"], "--actor", env["GITHUB_ACTOR"]),
        *("--platform", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"),
        *("--no-skip-checkout", "--no-cache-server", "--artifact-server-addr", "127.0.0.1"),
        *(f"{flag}={name}={v}" for flag, pairs in options.items() for name, v in pairs.items()),
    ]
    own = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(job.folder))
    return team.run(job, command, ACT_DISABLE_VERSION_CHECK="1", **own)


def check(team, pull, action="opened", **how):
    job = team.job = team.host.pull_request(pull, action)
    return act(team, job, ref=f"refs/pull/{pull.number}/merge", **how)


def _empty_store(team):
    store = team.host.folder.parent / "store"
    for name in ("cache", "artifacts"):
        shutil.rmtree(store / name, ignore_errors=True)
        (store / name).mkdir(parents=True)
    return store


def _init(team):
    """Writes the configs and the workflows into the origin's working tree."""
    _empty_store(team)
    made = team.configs().run("init", "--no-plan", "--workflow", "forks")
    assert made.code == 0, made.output


def generated_workflows(team):
    host, expect = team.host, team.expect
    adoption = host.open({})
    _init(team)
    baseline = host.origin.path / _FOLDER / "context-rot-baseline.yml"
    baseline.write_text(baseline.read_text().replace(adoption.branch, "main"))
    host.push(adoption, None)
    expect(
        "adoption with no baseline", check(team, adoption), "baseline or not" in team.said(adoption)
    )

    host.merge(adoption)
    passed = act(team, host.after_push(), "context-rot-baseline")
    expect("the baseline job links to its branch", passed, "/compare/main..." in team.log)

    unrelated = host.open({"README.md": "A furniture shop."})
    passed = check(team, unrelated)
    expect("an unrelated pull request is quiet", passed, not team.calls, not unrelated.comments)

    pull = host.open(prompt("[reach=700]"))
    expect("a regression blocks", not check(team, pull), "❌ Regressed" in team.said(pull))

    host.label(pull)
    passed = check(team, pull, "labeled")
    expect("the label accepts it", passed, not team.calls, "by `maintainer`" in team.said(pull))

    host.merge(pull)
    passed = act(team, host.after_push(), "context-rot-baseline")
    offered = host.origin.git("show", "context-rot/baseline:.context-rot/baseline.json")
    expect("the merge is recorded with no second acceptance", passed, "reach=700" in offered)

    following = host.open(prompt("[reach=700] Be brief."))
    expect("the next one pays for one side", check(team, following), team.asked_head_only)

    upgrade = host.open(UPGRADE, author="dependabot[bot]")
    blocked = not check(team, upgrade, secrets={})
    said = team.said(upgrade)
    expect(
        "an upgrade that loses facts blocks, with no key", blocked, "❌" in said, APP_CONFIG in said
    )


def forks(team):
    host, expect = team.host, team.expect
    _init(team)
    host.push_main()
    fork = host.open(prompt("[reach=700]"), source="stranger/bot")
    host.read_only = True
    expect("a fork is skipped", check(team, fork, secrets={}), not team.calls)
    host.read_only = False
    passed = act(team, host.workflow_run(fork, team.job), "context-rot-forks", secrets={})
    expect("its comment is posted for it", passed, fork.head in team.said(fork))
    caches = set((host.folder.parent / "store/cache").rglob("*"))
    blocked = not act(team, host.by_hand(commit=fork.head), "context-rot-review")
    expect(
        "a maintainer measures its commit, and no cache is saved",
        blocked,
        [(status["sha"], status["state"]) for status in host.statuses] == [(fork.head, "failure")],
        set((host.folder.parent / "store/cache").rglob("*")) == caches,
    )


def readme_and_service(team):
    host, expect, store = team.host, team.expect, _empty_store(team)
    [readme], [service] = (
        re.findall(r"(?ms)^```yaml\n(name: context-rot\n.*?)^```", (ROOT / page).read_text())
        for page in ("README.md", "docs/ci.md")
    )
    team.configs()
    with_host = f"with: {{host: true, config: {APP_CONFIG}}}"
    host.push_main(
        {
            f"{_FOLDER}/context-rot.yml": re.sub(r"[A-Z]+_API_KEY", "MODEL_API_KEY", readme),
            f"{_FOLDER}/service.yml": service.replace("with: {shards: 4}", with_host),
        }
    )
    expect("a push fills the cache", act(team, host.after_push()), team.calls)

    pull = host.open(prompt("Be brief."))
    passed = check(team, pull)
    uploaded = list(store.glob("artifacts/*/context-rot-report/report.html"))
    expect("a pull request reads it, and uploads", passed, team.asked_head_only, uploaded)
    passed, saved = check(team, pull, "edited"), list(store.glob("cache/refs/pull/1/merge/*"))
    expect("an edited title is free, and saves no copy", passed, not team.calls, len(saved) == 1)

    queued = host.merge_group(host.open(prompt("[reach=700]")))
    blocked = not act(team, queued, ref="refs/heads/gh-readonly-queue/main/pr-2")
    expect("a merge queue is served", blocked, "Regressed" in team.log)

    upgrade = host.open(UPGRADE, author="dependabot[bot]")
    blocked = not check(team, upgrade, workflow="service", secrets={})
    expect("the reusable workflow runs an application", blocked, "❌" in team.said(upgrade))
