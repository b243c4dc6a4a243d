import json

import pytest

from tests.commands.init.newcomer import USUAL, log_lines
from tests.support.project import PROMPT

LOG = log_lines(1)
ONLY_PROMPT = {"prompts/system.md": PROMPT}
ONLY_LOG = {"logs/chats.jsonl": LOG}


@pytest.mark.parametrize("git", [True, False])
def test_vendored_hidden_and_test_files_are_not_proposed(newcomer, git):
    noise = ("node_modules/x", "vendor/x", ".cache", "tests/fixtures", "docs")
    files = {f"{f}/{name}": text for f in noise for name, text in USUAL.items()}
    user = newcomer({**files, **USUAL, "README.md": "Hi", "package.json": "{}"}, git=git)
    run = user.init()
    assert (user.suite["prompt"], user.suite["sessions"]) == ("prompts/system.md", ["logs/*.jsonl"])
    assert "node_modules" not in run.output
    assert "vendor/" not in run.output


def test_the_system_prompt_ranks_above_its_neighbours(newcomer):
    names = ("judge_prompt.txt", "prompts/_rules.j2", "prompts/summarize.md", "prompts/README.md")
    user = newcomer(
        {**dict.fromkeys(names, PROMPT * 3), "app/system_prompt.txt": PROMPT} | ONLY_LOG
    )
    run = user.init()
    assert user.suite["prompt"] == "app/system_prompt.txt"
    assert "prompts/summarize.md" in run.output
    assert "README" not in run.output


def test_a_prompt_under_a_key_of_a_settings_file_is_found(newcomer):
    user = newcomer({"conf/app.yaml": f"agent:\n  system_prompt: {PROMPT}port: 80\n"} | ONLY_LOG)
    user.init()
    assert user.suite["prompt"] == {"file": "conf/app.yaml", "key": "agent.system_prompt"}


def test_a_chat_shaped_prompt_and_a_log_are_told_apart(newcomer):
    prompt = json.dumps([{"role": "system", "content": "Be {{tone}}."}])
    user = newcomer({"prompts/chat.json": prompt, "prompts/system.json": LOG})
    user.init()
    assert user.suite["prompt"] == "prompts/chat.json"
    assert user.suite["sessions"] == ["prompts/system.json"]


def test_a_prompt_that_cannot_be_rendered_is_named_with_the_reason(newcomer):
    run = newcomer({"a.prompt": "Hi {{ .Name }}"} | ONLY_LOG).run("init")
    assert run.code == 2
    assert "a.prompt:1" in run.output
    assert "Go template" in run.output


def test_with_nothing_to_test_it_writes_nothing_and_asks_one_question(newcomer):
    user = newcomer(ONLY_LOG)
    run = user.run("init")
    assert (run.code, run.output.count("?")) == (2, 1)
    assert "--prompt" in run.output
    assert "init --example" in run.output
    assert len(list(user.folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("logs", "others", "globs"),
    [
        (["s/2026/01/a.jsonl", "s/2026/02/b.jsonl"], [], ["s/2026/**/*.jsonl"]),
        (["d/a/1.json", "d/b/2.json"], ["d/x.json"], ["d/a/*.json", "d/b/*.json"]),
        (["data/chat.json"], ["data/prices.json"], ["data/chat.json"]),
        (["chats.jsonl"], [], ["chats.jsonl"]),
        (["logs [old]/a.jsonl"], [], ["logs [[]old]/*.jsonl"]),
    ],
)
def test_globs_take_in_the_logs_and_nothing_else(newcomer, logs, others, globs):
    user = newcomer(ONLY_PROMPT | dict.fromkeys(logs, LOG) | dict.fromkeys(others, '{"a": 1}'))
    user.init()
    assert user.suite["sessions"] == globs


def test_a_log_saved_as_utf_16_is_found(newcomer):
    user = newcomer(ONLY_PROMPT | {"logs/a.jsonl": LOG.encode("utf-16")})
    user.init()
    assert user.suite["sessions"] == ["logs/*.jsonl"]


@pytest.mark.parametrize("rule", ["logs/", "*.jsonl"])
def test_logs_that_git_ignores_come_with_a_warning(newcomer, rule):
    user = newcomer(ONLY_PROMPT | {"var/logs/a.jsonl": LOG, ".gitignore": rule})
    run = user.init()
    assert "Git ignores var/logs/a.jsonl, so CI would not find" in run.output
    assert "context-rot import 'var/logs/*.jsonl' --out golden" in run.output


def test_ignored_files_are_not_proposed_when_there_are_others(newcomer):
    user = newcomer(
        USUAL | {"tmp/system_prompt.md": PROMPT, "tmp/a.jsonl": LOG, ".gitignore": "tmp"}
    )
    assert "tmp" not in user.init().output


def test_logs_with_secrets_point_to_import_without_showing_them(newcomer):
    key = "ghp_" + "a1B2" * 9
    log = LOG.replace("How should", f"I am sam@example.com, with {key}. How should", 1)
    run = newcomer(ONLY_PROMPT | {"logs/a.jsonl": log}).init()
    assert "at least 1 key, 1 e-mail address. Run `context-rot import" in run.output
    assert "sam@" not in run.output


def test_names_in_prose_are_counted_once_beside_labelled_ones(newcomer):
    log = LOG.replace("How should", "My name is Ines Okafor. Ask my wife Priya. How should", 1)
    assert "at least 2 names." in newcomer(ONLY_PROMPT | {"logs/a.jsonl": log}).init().output


def test_clean_logs_get_no_warning(newcomer):
    assert "Warning" not in newcomer().init().output


def test_imported_fixtures_are_proposed_in_place_of_their_logs(newcomer):
    user = newcomer()
    user.run("import", "logs", "--out", "golden")
    user.init()
    assert user.suite["sessions"] == ["golden/*.yml"]


def test_every_log_of_the_corpus_is_found(newcomer, corpus):
    logs = sorted(path for path in (corpus / "sessions").rglob("*") if path.is_file())
    files = {f"f{n}/log{path.suffix}": path.read_bytes() for n, path in enumerate(logs)}
    user = newcomer(ONLY_PROMPT | files)
    user.init()
    found = {pattern.partition("/")[0] for pattern in user.suite["sessions"]}
    assert [path.name for n, path in enumerate(logs) if f"f{n}" not in found] == []


WORDS = "You help the members of a rowing club with their bookings."


@pytest.mark.parametrize(
    ("files", "file", "key"),
    [
        (
            {"lib/prompts.ts": f"const titlePrompt = `{WORDS * 3}`, systemPrompt = `{WORDS}`"},
            "lib/prompts.ts",
            "systemPrompt",
        ),
        (
            {
                "bot.py": f"guard = Agent(instructions='{WORDS * 2}')\n"
                f"b = Agent(instructions='{WORDS}')"
            },
            "bot.py",
            "b.instructions",
        ),
        (
            {"api/route.js": f"function POST() {{ ask({{system: '{WORDS}'}}) }}"},
            "api/route.js",
            "POST.system",
        ),
        ({"crew.yaml": f"cox: {{role: Cox, goal: Steer, backstory: {WORDS}}}"}, "crew.yaml", "cox"),
    ],
)
def test_a_prompt_in_code_or_in_an_agent_ranks_above_tests_and_agent_files(
    newcomer, files, file, key
):
    noise = {"AGENTS.md": WORDS * 9, "tests/prompts.py": f"SYSTEM_PROMPT = '{WORDS * 9}'"}
    user = newcomer(files | noise | ONLY_LOG)
    user.init()
    assert user.suite["prompt"] == {"file": file, "key": key}


def test_a_source_file_named_by_the_flag_needs_no_key(newcomer):
    user = newcomer(USUAL | {"bot.py": f"NAME = 'x'\nPERSONA = '{WORDS}'"})
    user.init("--prompt", "bot.py")
    assert user.suite["prompt"] == {"file": "bot.py", "key": "PERSONA"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("prompt.hbs", "{{#if vip}}Hi{{/if}} {{#each boats}}{{name}}{{/each}} {{club.town}}"),
        ("prompt.mustache", "{{#vip}}Hi{{/vip}} {{#boats}}{{name}}{{/boats}} {{club.town}}"),
        (
            "prompt.ts",
            "const prompt = ({vip, boats, club}) =>\n"
            " `${vip ? 'Hi' : ''} Our boats are ${boats.map((b) => b.name).join()} ${club.town}`",
        ),
    ],
)
def test_placeholders_take_the_shape_that_the_prompt_needs(newcomer, name, text):
    user = newcomer({name: text} | ONLY_LOG)
    user.init()
    shapes = {"vip": True, "boats": [{"name": "EDIT name"}], "club": {"town": "EDIT town"}}
    assert user.suite["vars"] == shapes


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("data/march.csv", "Report\nSession ID;Question;Answer\n1;Is it open?;Until six.\n"),
        ("logs/bot.jsonl", '{"question": "Is it open?", "answer": "Until six."}\n'),
        ("db/rows.json", json.dumps([{"sender": s, "text": "Hi"} for s in ("user", "bot")])),
    ],
)
def test_logs_kept_as_rows_are_found_and_other_tables_are_not(newcomer, path, text):
    others = {"evals/cases.csv": "question,answer\n2+2?,4\n", "prices.csv": "item,price\ntea,3\n"}
    user = newcomer(ONLY_PROMPT | others | {path: text})
    user.init()
    assert user.suite["sessions"] == [f"{path.split('/')[0]}/*.{path.split('.')[1]}"]
