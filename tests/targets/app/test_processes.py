"""What an application is given, what it may do to the run, and what is left afterwards."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest

from tests.support.app_project import PYTHON, AppProject, findings

TRIM = 'def request(turn, history):\n    return [said("system", SYSTEM), *history[-KEEP:]]\n'
DAEMON = """
import subprocess
daemon = subprocess.run("sleep 300 >/dev/null 2>&1 & echo $!", shell=True, capture_output=True,
                        start_new_session=True)
with open(os.environ["SEEN"], "a") as seen:
    print(json.dumps([os.getpid(), int(daemon.stdout), os.getcwd()]), file=seen)
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can follow a daemon")


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


@pytest.mark.parametrize(
    ("code", "app", "expected"),
    [
        ("sys.exit('no database')", {}, ["exited with code 1", "no database"]),
        ("", {"command": "no-such-program"}, ["exited with code 127", "no-such-program"]),
        (
            "",
            {"command": "echo waiting; sleep 300", "timeout": "300ms"},
            ["within 0.3 s", "waiting"],
        ),
        ("", {"command": "yes flooding"}, ["200 MB", "flooding"]),
        ("", {"command": "cat /dev/zero"}, ["200 MB"]),
        (
            "def reply(turn):\n    return 'Hello.'",
            {},
            ["without a model call", "CONTEXT_ROT_GATEWAY"],
        ),
        ("def reply(turn):\n    post('threads', {})", {}, ["does not serve `POST /v1/threads`"]),
        ("def reply(turn):\n    while True: ask('Again.', 'Go.')", {}, ["20 model calls"]),
        ("", {"setup": "echo no network; exit 7"}, ["`setup` exited with code 7", "no network"]),
        ("", {"start": "echo port taken; exit 1"}, ["`start` exited with code 1", "port taken"]),
        ("", {"start": "sleep 300", "timeout": 0.2}, ["did not listen"]),
    ],
)
def test_an_application_that_cannot_be_tested_is_an_error(
    tmp_path, monkeypatch, code, app, expected
):
    monkeypatch.setattr("context_rot.targets.app.instance._MOST_CALLS", 20)
    run = AppProject(tmp_path, code, **app).check()

    assert (run.code, run.report["verdict"]) == (3, "error")
    for text in expected:
        assert text in run.report["reasons"][0]


def test_an_exit_in_a_long_session_is_a_crash_with_the_end_of_the_log(tmp_path):
    dying = "def prepare(turn, history):\n    len(history) < 9 or sys.exit('out of memory')"

    run = AppProject(tmp_path).against_base(dying)

    assert findings(run) == ["crash"]
    assert "out of memory" in run.report["reasons"][0]


@pytest.mark.parametrize(
    ("before", "after"), [("50% {eta} ", ""), ("", "+--- Done ---+"), ('{"level": 1}', '{"a": ')]
)
def test_an_answer_is_found_amid_log_on_its_line(tmp_path, before, after):
    code = f"print = lambda line, **_: sys.stdout.write({before!r} + line + {after!r} + '\\n')"
    project = AppProject(tmp_path, code, timeout="20s")
    assert project.against_base(code).report["verdict"] == "pass"


def test_a_server_is_waited_for_and_an_unknown_route_reaches_the_report(tmp_path):
    client = """
import urllib.request
def prepare(turn, history):
    urllib.request.urlopen("http://127.0.0.1:" + os.environ["SHOP_PORT"]).close()
    try:
        post("audio/speech", {})
    except RuntimeError:
        pass
"""
    start = f"{PYTHON} -m http.server --bind 127.0.0.1 --directory {{scratch}} {{port}}"

    run = AppProject(tmp_path, client, start=start, env={"SHOP_PORT": "{port}"}).check()

    assert run.suite["lengths"][0]["retention"]["head"] == 1
    assert run.report["warnings"] == ["The gateway does not serve `POST /v1/audio/speech`."]


def test_no_real_key_or_ci_token_reaches_the_application_or_its_setup(tmp_path):
    names = "OPENAI_API_KEY ANTHROPIC_API_KEY GITHUB_TOKEN INPUT_GITHUB-TOKEN ACTIONS_RUNTIME_TOKEN"
    names += " CI_JOB_TOKEN AWS_SECRET_ACCESS_KEY OUR_LLM OUR_HEADER"
    secrets = {name: f"real-secret-{number:04}" for number, name in enumerate(names.split())}
    copy = {
        "CLONE_URL": f"https://x:{secrets['GITHUB_TOKEN']}@example.com",
        "NPM_TOKEN": "registry",
    }
    project = AppProject(tmp_path, setup="env > setup.env", env={"DB": "{scratch}/{side}.db"})
    project.app["command"] = f"env > app.env; {project.app['command']}"
    project.settings["model"] = {
        "provider": "openai",
        "name": "gpt-4o",
        "api_key_env": "OUR_LLM",
        "headers": {"X-Key": "${OUR_HEADER}"},
    }
    project.save()

    assert project.run("plan", env=secrets | copy).code == 0

    app, setup = ((tmp_path / name).read_text() for name in ("app.env", "setup.env"))
    assert "real-secret" not in app + setup
    assert "NPM_TOKEN" in setup
    assert "NPM_TOKEN" not in app
    assert "OPENAI_API_KEY=context-rot-dummy-key" in app
    assert "/head.db" in app


@linux_only
@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_run(tmp_path, ending):
    seen = tmp_path / "seen.jsonl"
    hang = "import time; time.sleep(300)" if ending else ""
    project = AppProject(tmp_path / "repo", DAEMON + hang, env={"SEEN": str(seen)})
    project.commit()
    seen.touch()
    (temporary := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "context_rot", "check", "--base", "HEAD"]

    with subprocess.Popen(
        command, cwd=project.folder, env=os.environ | {"TMPDIR": str(temporary)}
    ) as run:
        while run.poll() is None and len(seen.read_text().splitlines()) < 2:
            time.sleep(0.02)
        if ending:
            run.send_signal(ending)

    pids = [pid for line in seen.read_text().splitlines() for pid in json.loads(line)[:2]]
    deadline = time.monotonic() + 20 * (ending == signal.SIGKILL)
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert len(pids) == 4
    assert not any(map(is_running, pids))
    assert ending == signal.SIGKILL or list(temporary.iterdir()) == []


FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {file!r})
sys.meta_path.append(Finder())
"""


@pytest.mark.parametrize("install", ["path file", "finder", "copy", "PYTHONPATH"])
def test_the_base_runs_its_own_code_however_head_is_installed(tmp_path, install):
    code = f"from shop import KEEP\n{TRIM}"
    project = AppProject(tmp_path, code, command="exec .venv/bin/python app.py")
    module = project.write("src/shop/__init__.py", "KEEP = 1000\n")
    project.commit()
    module.write_text("KEEP = 3\n")
    venv.create(tmp_path / ".venv", symlinks=True)
    (packages,) = tmp_path.glob(".venv/lib/*/site-packages")
    if install == "path file":
        (packages / "shop.pth").write_text(f"{tmp_path / 'src'}\n")
    elif install == "finder":
        (packages / "shop_finder.py").write_text(FINDER.format(file=str(module)))
        (packages / "shop.pth").write_text("import shop_finder\n")
    elif install == "copy":
        shutil.copytree(module.parent, packages / "shop")
        origin = {"url": tmp_path.as_uri(), "dir_info": {}}
        project.write(packages / "shop-1.dist-info/direct_url.json", origin)
    env = {"PYTHONPATH": str(tmp_path / "src")} if install == "PYTHONPATH" else None

    run = project.check("--base", "HEAD", env=env)

    assert findings(run) == ["fact_lost"], run.output


def test_a_workspace_link_in_node_modules_leads_to_the_bases_own_package(tmp_path):
    files = ["@shop/core/keep", "lib/add"]
    code = f"KEEP = sum(int(open('node_modules/' + f).read()) for f in {files})\n{TRIM}"
    project = AppProject(tmp_path, code)
    keep = project.write("packages/core/keep", "1000")
    project.commit()
    keep.write_text("3")
    project.write("node_modules/lib/add", "0")
    (tmp_path / "node_modules/@shop").mkdir()
    (tmp_path / "node_modules/@shop/core").symlink_to("../../packages/core")

    assert findings(project.check("--base", "HEAD")) == ["fact_lost"]


def test_changed_dependencies_are_tested_only_with_a_setup(tmp_path):
    shared = tmp_path / "installed"
    code = f"KEEP = int(open({str(shared)!r}).read())\n{TRIM}"
    project = AppProject(tmp_path / "repo", code)
    lock = project.write("requirements.txt", "1000")
    project.commit()
    lock.write_text("3")
    shared.write_text("3")

    run = project.check("--base", "HEAD")
    assert run.report["verdict"] == "inconclusive"
    assert "`requirements.txt` differs" in run.output

    project.app["setup"] = f"cp requirements.txt {shared}"
    project.save()
    assert findings(project.check("--base", "HEAD")) == ["fact_lost"]
    assert shared.read_text() == "3"


@pytest.mark.parametrize("merged", ["", "KEEP = 3"])
def test_an_older_record_neither_passes_nor_blocks_in_the_bases_place(tmp_path, merged):
    project = AppProject(tmp_path, f"KEEP = 1000\n{TRIM}")
    lock = project.write("requirements.txt", "a==1")
    project.record()
    project.change(f"KEEP = 1000\n{TRIM}\n{merged}")
    project.commit()
    lock.write_text("a==2")

    run = project.check("--base", "HEAD")

    assert (run.code, run.report["verdict"]) == (0, "inconclusive")
    assert "`requirements.txt` differs" in run.output


FORCED = """
def prepare(turn, history):
    forced = {{"type": "function", "function": {{"name": "{0}"}}}}
    tools = [tool("{0}", text={{"type": "string"}})]
    if complete([said("system", "Use the tool."), history[-1]], tools=tools, tool_choice=forced):
        open("called.txt", "w")
"""


@pytest.mark.parametrize(
    ("name", "listed", "called"),
    [
        *((name, [], False) for name in ("refund", "lookup", "CreateOrder", "send_reply")),
        ("Checkout", [], False),
        ("Checkout", ["Checkout"], True),
        *((name, [], True) for name in ("Sentiment", "record_summary", "json")),
        ("refund", ["refund"], True),
    ],
)
def test_a_forced_tool_is_called_only_if_it_is_listed_or_formats(tmp_path, name, listed, called):
    run = AppProject(tmp_path, FORCED.format(name), tools=listed).run("baseline")

    assert (run.code == 0, (tmp_path / "called.txt").exists()) == (called, called), run.output
    assert called or "list it under `app.tools`" in " ".join(run.output.split())
    assert called or f"`{name}`" in run.output


def test_a_change_that_mends_a_broken_base_is_not_blocked(tmp_path):
    run = AppProject(tmp_path, "sys.exit('no database')").against_base("")

    assert (run.code, run.report["verdict"]) == (0, "inconclusive")
    assert "no database" in run.report["reasons"][0]


def test_removing_a_suite_with_its_driver_is_not_an_error(tmp_path):
    project = AppProject(tmp_path)
    project.settings["suites"]["old"] = {"app": {"command": f"{PYTHON} old.py"}}
    project.write("old.py", (tmp_path / "app.py").read_text())
    project.commit()
    del project.settings["suites"]["old"]
    (tmp_path / "old.py").unlink()
    project.save()

    run = project.check("--base", "HEAD")

    assert (run.code, run.report["verdict"], run.suite["verdict"]) == (0, "inconclusive", "pass")
