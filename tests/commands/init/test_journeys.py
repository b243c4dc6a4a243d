"""From nothing to a report, on the simulated model."""

import json
import re
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


def report_after(user, init, samples=5, lengths="1k, 2k"):
    """The second and third commands. The two edits only keep the test quick."""
    assert init.code == 0, init.output
    text = re.sub(r"(?m)^lengths: .*", f"lengths: [{lengths}]", user.text())
    user.repo.write({"context-rot.yml": re.sub(r"(?m)^samples: .*", f"samples: {samples}", text)})
    recorded = user.run("baseline")
    assert recorded.code == 0, recorded.output
    run = user.check()
    assert (run.code, run.report["verdict"]) == (0, "pass"), run.output
    (suite,) = run.report["suites"].values()
    assert all(row["recall"]["head"] > 0.5 for row in suite["lengths"])


def on_simulated(user, model):
    line = (
        f"model: {{provider: openai-compatible, name: simulated, base_url: '{model.base_url}'}}\n"
    )
    user.repo.write({"context-rot.yml": re.sub(r"(?m)^model:.*\n(  .*\n)*", line, user.text())})


def sent(model):
    return [json.loads(call.body)["messages"] for call in model.calls]


def test_a_support_bot(newcomer, simulated, corpus):
    logs = corpus / "sessions/openai-chat/tau-bench-gpt-4o-airline.json"
    policy = corpus / "prompts/plain/airline-policy.md"
    user = newcomer({policy.name: policy.read_bytes(), "logs/airline.json": logs.read_bytes()})
    init = user.run("init", *simulated)
    assert "32 sessions" in init.output
    report_after(user, init)


def test_a_coding_agent(newcomer, simulated, corpus):
    prompts = (corpus / "prompts/jinja").iterdir()
    user = newcomer({f"agent/prompts/{path.name}": path.read_bytes() for path in prompts})
    logs = (f"--sessions={corpus / 'sessions' / name}" for name in ("claude-code", "codex"))
    init = user.run("init", *logs, *simulated)
    assert user.suite["prompt"] == "agent/prompts/system_prompt.j2"
    assert "7 sessions" in init.output
    report_after(user, init)


def test_a_rag_chat(newcomer, simulated, corpus, model):
    documents = [{"id": "17", "title": "Tent", "content": "The tent sleeps three."}]
    turns = [
        {"role": "user", "content": "How large is the tent?", "documents": documents},
        {"role": "assistant", "content": "It is for three."},
    ]
    prompt = (corpus / "prompts/prompty/chat.prompty").read_bytes()
    log = json.dumps({"messages": turns})
    user = newcomer({"src/api/chat.prompty": prompt, "data/chats.jsonl": log})
    init = user.run("init", *simulated)
    assert user.suite["bind"] == {"documents": "documentation"}
    assert user.suite["vars"]["customer"]["orders"][0].keys() == {"name", "description"}
    report_after(user, init)
    assert any("The tent sleeps three." in str(messages) for messages in sent(model))


@pytest.mark.parametrize("name", ["support-bot", "coding-agent", "rag-chat"])
def test_each_example_plans_as_it_is_and_runs(newcomer, model, name):
    user = newcomer({})
    shutil.copytree(
        EXAMPLES / name, user.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*")
    )
    planned = user.run("plan")
    warnings = [line for line in planned.output.splitlines() if line.startswith("Warning")]
    assert [line for line in warnings if "is not set here" not in line] == []
    on_simulated(user, model)
    report_after(user, planned)


def test_the_packaged_sample_runs(newcomer, model):
    user = newcomer({}, git=False)
    init = user.run("init", "--example")
    assert "`context-rot baseline`" in init.output
    on_simulated(user, model)
    report_after(user, init)


def test_the_sample_goes_into_a_folder_and_may_be_written_twice(newcomer):
    user = newcomer()
    assert "--config demo/context-rot.yml" in user.run("init", "--example", "demo").output
    again = user.run("init", "--example", "demo")
    assert (again.code, "Wrote" in again.output) == (0, False)


def test_the_sample_is_not_mixed_with_a_users_own_files(newcomer):
    user = newcomer({"context-rot.yml": "mine"}, git=False)
    run = user.run("init", "--example")
    assert run.code == 2
    assert [path.name for path in user.folder.iterdir()] == ["context-rot.yml"]
    assert user.text() == "mine"


DESK = "You answer for the Northsound ferry line, and keep to its timetable."
ROWS = "conversation_id,role,content\n" + "".join(
    f"{chat},user,When does boat {chat}{n} leave?\n{chat},assistant,At {n} past the hour.\n"
    for chat in "ab"
    for n in range(9)
)
REPOSITORIES = {
    "a Next.js chat": {
        "package.json": '{"dependencies": {"next": "15", "ai": "5"}}',
        "app/api/chat/route.ts": "import {system} from '@/lib/prompts';\n"
        "export const POST = async (r) => streamText({system, messages: await r.json()});",
        "lib/prompts.ts": f"import {{day}} from 'x';\nexport const system = `{DESK} ${{day}}`;",
    },
    "a LangGraph agent": {
        "pyproject.toml": '[project]\ndependencies = ["langgraph"]',
        "src/desk/graph.py": "from desk.prompts import SYSTEM_PROMPT\ngraph = builder.compile()",
        "src/desk/prompts.py": f'SYSTEM_PROMPT = """{DESK}\nTime: {{time}}"""',
    },
    "a YAML agent": {"bot/agent.yaml": f"name: desk\ninstructions: |\n  {DESK}\n"},
    "AGENTS.md and its imports": {"AGENTS.md": "# Desk\n@docs/desk.md", "docs/desk.md": DESK},
    "a CSV export": {"export/chats.csv": ROWS, "service/main.py": f'SYSTEM = "{DESK}"'},
}


@pytest.mark.parametrize("shape", REPOSITORIES)
def test_an_edit_to_the_prompt_that_init_found_is_blocked(newcomer, simulated, shape):
    files = REPOSITORIES[shape]
    user = newcomer(files)
    report_after(user, user.run("init", "--no-workflows", *simulated), samples=20, lengths="1k")
    assert ("sessions" in user.suite) == ("CSV" in shape)
    user.repo.write({name: text.replace(DESK, f"{DESK} [reach=1]") for name, text in files.items()})
    assert user.check().report["verdict"] == "regressed"
