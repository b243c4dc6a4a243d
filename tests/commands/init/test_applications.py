"""`init` in repositories that hold an application."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from context_rot.commands.init.find_app import find_apps
from context_rot.commands.init.repository import Repository
from context_rot.files.yamlfile import parse_yaml
from tests.commands.init.newcomer import USUAL

WORKFLOW = ".github/workflows/context-rot.yml"
PYTHON_APP = {
    "requirements.txt": "openai>=1\n",
    "bot.py": """\
import json, os, urllib.request

SYSTEM_PROMPT = "You help the members of a rowing club with their bookings."
chats = {}

def chat(session_id, message):
    history = chats.setdefault(session_id, [])
    history.append({"role": "user", "content": message})
    messages = [{"role": "system", "content": SYSTEM_PROMPT}, *history]
    body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(url, body, {"content-type": "application/json"})
    history.append(json.load(urllib.request.urlopen(request))["choices"][0]["message"])
    return history[-1]["content"]
""",
}


def package(*names, **more):
    return json.dumps({"dependencies": dict.fromkeys(names, "*"), **more})


@pytest.mark.parametrize(
    ("name", "text", "sdk"),
    [
        ("requirements.txt", "# ai\nOpenAI==1.0\nLangGraph[x] >=1  # graph\n", "LangGraph"),
        ("requirements.txt", "anthropic\r\n".encode("utf-16"), "the Anthropic SDK"),
        ("api/pyproject.toml", '[project]\ndependencies = ["pydantic_ai>=1"]', "Pydantic AI"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ncrewai = "*"', "CrewAI"),
        ("Pipfile", '[packages]\nlitellm = "*"', "LiteLLM"),
        ("setup.py", 'setup(install_requires=["openai-agents"])', "the OpenAI Agents SDK"),
        ("package.json", package("next", "ai", "openai"), "the Vercel AI SDK"),
        ("package.json", package("@ai-sdk/react", devDependencies={"openai": "*"}), None),
        ("package.json", "{broken", None),
        ("pyproject.toml", '[project]\ndescription = "openai"\ndependencies = 3', None),
        ("examples/a/requirements.txt", "openai", None),
        ("requirements-dev.txt", "openai", None),
    ],
)
def test_the_framework_is_read_from_the_manifest(newcomer, name, text, sdk):
    user = newcomer({name: text}, git=False)
    found = find_apps(Repository(user.folder / "context-rot.yml"))
    assert [app.sdk.name for app in found] == [sdk] * bool(sdk)


@pytest.mark.parametrize(
    ("files", "install", "tool"),
    [
        (PYTHON_APP, "pip install -q -r requirements.txt", "setup-python"),
        (
            {"api/pyproject.toml": '[project]\ndependencies=["openai"]', "api/uv.lock": "#"},
            "cd api && uv sync",
            "pipx install uv",
        ),
        ({"package.json": package("ai"), "package-lock.json": "{}"}, "npm ci", "setup-node"),
        ({"web/package.json": package("ai"), "pnpm-lock.yaml": "#"}, "pnpm install", "corepack"),
    ],
)
def test_the_workflow_installs_the_dependencies_and_needs_no_secret(newcomer, files, install, tool):
    user = newcomer(files)
    user.init()
    assert "model" not in user.written()
    assert install in user.suite["app"]["setup"]
    workflow = user.text(WORKFLOW)
    steps = parse_yaml(workflow, WORKFLOW).data["jobs"]["check"]["steps"]
    assert user.suite["app"]["setup"] in [step.get("run") for step in steps]
    assert workflow.index(tool) < workflow.index("context-rot/context-rot/host@v1")
    assert "secrets." not in workflow


def test_a_draft_driver_is_never_a_pass_and_a_filled_in_one_tests_the_application(newcomer):
    user = newcomer(PYTHON_APP)
    assert "context_rot_driver.py" in user.run("init").output
    user.edit(f"setup: {user.text().partition('setup: ')[2].splitlines()[0]}", "setup: exit 1")
    for command in ("plan", "baseline"):
        run = user.run(command)
        assert (run.code, "CONTEXT_ROT_DRAFT" in run.output) == (0, True), run.output
    advice = user.run("plan").output
    assert "Next: finish the driver" in advice
    assert "context-rot baseline" not in advice
    run = user.check()
    assert (run.code, run.report["verdict"]) == (0, "inconclusive")
    assert "Passed" not in run.output

    # This interpreter stands in for the environment that `setup` would download.
    config = re.sub(r"command: .*", f"command: {sys.executable} context_rot_driver.py", user.text())
    config = config.replace("exit 1", "exit 0").replace("[2k, 8k, 32k]", "[2k]")
    draft = user.text("context_rot_driver.py")
    driver = re.sub(r".*CONTEXT_ROT_DRAFT.*\n", "", draft)
    user.repo.commit()
    user.repo.write({"context-rot.yml": config, "context_rot_driver.py": driver})
    filling_in = user.check("--base", "HEAD")
    assert (filling_in.code, list(filling_in.report["suites"])) == (0, ["application"])
    assert user.run("baseline").code == 0
    user.repo.write({"bot.py": PYTHON_APP["bot.py"].replace("*history]", "*history[-3:]]")})
    assert user.check().report["verdict"] == "regressed"


def test_a_change_that_makes_the_driver_a_draft_again_cannot_pass(newcomer, simulated):
    user = newcomer(PYTHON_APP)
    user.init("--no-workflows", *simulated)
    draft = user.text("context_rot_driver.py")
    user.repo.commit({"context_rot_driver.py": draft.replace("_DRAFT", "")})
    user.repo.write({"context_rot_driver.py": draft})
    assert user.check("--base", "HEAD").report["verdict"] == "inconclusive"


def test_with_a_model_the_prompt_is_tested_beside_the_application(newcomer, simulated):
    user = newcomer(PYTHON_APP | {"logs/chats.jsonl": USUAL["logs/chats.jsonl"]})
    assert user.run("init", *simulated).code == 0
    application, prompt = user.written()["suites"].values()
    assert application["sessions"] == prompt["sessions"] == ["logs/*.jsonl"]
    assert prompt["prompt"] == {"file": "bot.py", "key": "SYSTEM_PROMPT"}


def test_a_flag_picks_the_prompt_alone(newcomer):
    user = newcomer(PYTHON_APP)
    user.init("--prompt", "bot.py")
    assert list(user.written()["suites"]) == ["bot"]
    assert not (user.folder / "context_rot_driver.py").exists()


@pytest.mark.parametrize(
    ("files", "call"),
    [
        (
            {
                "requirements.txt": "langgraph",
                "langgraph.json": '{"graphs": {"a": "./src/desk/flow.py:app"}}',
            },
            "from desk.flow import app as graph",
        ),
        (
            {"requirements.txt": "openai-agents", "a.py": "faq = Agent()\ntriage = Agent[C]()"},
            "from a import triage",
        ),
        ({"requirements.txt": "pydantic-ai", "a.py": "bot = Agent('m')"}, "await bot.run("),
        ({"requirements.txt": "anthropic"}, "from your_app import chat as application  # EDIT"),
        (
            {"package.json": package("next", "ai"), "app/(chat)/api/chat/route.ts": "streamText()"},
            "${process.env.APP_URL}/api/chat`",
        ),
        (
            {"package.json": package("@openai/agents"), "a.ts": "export const a = new Agent({})"},
            'import { a } from "./a.ts"',
        ),
        ({"package.json": package("@langchain/langgraph")}, "graph.invoke("),
    ],
)
def test_the_driver_calls_what_was_found_and_is_valid_code(newcomer, files, call):
    user = newcomer(files, git=False)
    user.init("--no-workflows")
    (driver,) = user.folder.glob("context?rot?driver.*")
    text = driver.read_text()
    assert call in text
    assert len(text.splitlines()) <= 40
    if driver.suffix == ".py":
        compile(text, driver.name, "exec")
    elif shutil.which("node"):
        subprocess.run(["node", "--check", driver], check=True)


def test_a_javascript_driver_answers_turns_and_keeps_each_sessions_history(newcomer):
    if not shutil.which("node"):
        pytest.skip("needs Node.js")
    code = "export async function chat(messages) { return { text: String(messages.length) }; }"
    user = newcomer({"package.json": package("openai"), "chat.mjs": code}, git=False)
    user.init("--no-workflows")
    turns = "".join(json.dumps({"session": s, "user": "u", "text": "Hi"}) + "\n" for s in "aab")
    command = user.suite["app"]["command"].split()
    done = subprocess.run(command, input=turns, text=True, capture_output=True, cwd=user.folder)
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == ["1", "3", "1"]
