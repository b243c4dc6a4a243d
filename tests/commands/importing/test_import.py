import json
import re

import pytest

from tests.support.project import synthetic_log

KEY = "ghp_" + "a1B2" * 9


def chat(text, **more):
    turns = [{"role": "user", "content": text}, {"role": "assistant", "content": "Noted."}]
    return json.dumps({"messages": turns, **more}) + "\n"


def imported(project, *args, code=0):
    run = project.run("import", *args, "--out", "golden")
    assert run.code == code, run.output
    return run.output


def fixtures(project):
    return {path.name: path.read_text() for path in (project.folder / "golden").glob("*")}


def test_fixtures_make_the_same_requests_as_their_log(project, model):
    project.record()
    calls = len(model.calls)
    output = imported(project, "logs/chats.jsonl")
    assert "OpenAI chat; 6 conversations, 168 messages, 12 tool calls" in output
    assert "renamed 9 reused call ids" in output
    assert "name `golden/*.yml` under `sessions`" in output
    project.suite["sessions"] = ["golden/*.yml"]
    project.save()
    assert project.check().report["verdict"] == "pass"
    assert len(model.calls) == calls
    assert "under `sessions`" not in imported(project, "logs")


def test_secrets_are_redacted_in_the_text_the_name_and_the_header(project):
    project.write("sam@example.com - chat.json", chat(f"Use {KEY}", title="From kim@example.com"))
    assert "redacted 1 key, 1 e-mail address" in imported(project, "sam@example.com - chat.json")
    assert not re.search(f"{KEY}|sam@|kim", str(fixtures(project)))


def test_an_untouched_fixture_follows_the_latest_choice_about_redaction(project):
    project.write("a.jsonl", chat(f"Use {KEY}"))
    imported(project, "a.jsonl", "--no-redact")
    assert KEY in str(fixtures(project))
    imported(project, "a.jsonl")
    assert len(fixtures(project)) == 1
    assert KEY not in str(fixtures(project))


def test_importing_again_changes_nothing_even_from_a_rotated_log(project):
    project.write("a.jsonl", chat("One") + chat("Two"))
    imported(project, "a.jsonl")
    before = fixtures(project)
    project.write("b.jsonl", chat("Three") + chat("Two") + chat("One") + chat("Three"))
    assert "1 written; 2 there already; 1 duplicate" in imported(project, "b.jsonl")
    assert before.items() < fixtures(project).items()


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        (None, lambda text: text.replace("Noted.", "Edited.")),
        (None, lambda text: text.partition("\n")[2]),
        (None, lambda text: "# Mine.\n" + text),
        ("mine/renamed.yaml", lambda text: text + "vars: {a: 1}\n"),
    ],
)
def test_an_edited_fixture_is_neither_overwritten_nor_doubled(project, name, edit):
    project.write("a.jsonl", chat(f"Use {KEY}"))
    imported(project, "a.jsonl")
    ((first, text),) = fixtures(project).items()
    (project.folder / "golden" / first).unlink()
    edited = project.write(f"golden/{name or first}", edit(text))
    for flags in ((), ("--no-redact",)):
        assert "1 changed since their import" in imported(project, "a.jsonl", *flags)
    assert list((project.folder / "golden").rglob("*.y*ml")) == [edited]
    assert edited.read_text() == edit(text)


def test_names_are_safe_and_distinct_whatever_the_titles(project):
    titles = ("../../up", "CON", "con", "日本語", "x" * 500, "a/b\\c:*?", "", ".hidden")
    project.write("a.jsonl", "".join(chat(f"Hi {n}", title=t) for n, t in enumerate(titles)))
    imported(project, "a.jsonl")
    names = list(fixtures(project))
    assert len(names) == len(titles)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{0,60}\.yml", name) for name in names)


def test_a_bad_file_loses_nothing_of_the_others(project):
    project.write("a.jsonl", chat("One"))
    project.write("b.jsonl", chat("Two") + "{broken\n" + chat("Three"))
    project.write("c.jsonl", chat("Four"))
    output = imported(project, "a.jsonl", "b.jsonl", "missing.jsonl", "c.jsonl", code=2)
    assert "Error: b.jsonl:2" in output
    assert "Error: missing.jsonl" in output
    assert "2 written. 2 files could not be read." in output


@pytest.mark.parametrize("argument", ["{}", "{}/**/*", "~/elsewhere"])
def test_folders_and_globs_outside_the_repository_work(project, tmp_path, monkeypatch, argument):
    monkeypatch.setenv("HOME", str(tmp_path))
    files = {"a.jsonl": chat("One"), "deep/b.log": chat("Two"), "index.json": '{"a": 1}'}
    for name, text in (files | {"README.md": "Hi", "empty.jsonl": ""}).items():
        project.write(f"../elsewhere/{name}", text)
    output = imported(project, argument.format(tmp_path / "elsewhere"))
    assert len(fixtures(project)) == 2
    assert re.search("passed over: .*README.md, .*empty.jsonl and .*index.json", output)


def test_a_named_file_in_no_known_format_is_an_error(project):
    assert "not a log in a known format" in imported(project, "prompt.md", code=2)


def test_importing_nothing_is_an_error(project):
    project.write("a.jsonl", json.dumps({"messages": [{"role": "user", "content": "Hi"}]}))
    assert "Nothing was imported" in imported(project, "a.jsonl", code=2)


def test_a_cut_off_log_imports_with_a_warning(project):
    project.write("a.jsonl", chat("One") + json.dumps(synthetic_log(1))[:50])
    assert "Warning: a.jsonl:2: the last record is cut off" in imported(project, "a.jsonl")


ROWS = "Vorgang;Frage;Antwort\n1;Wo ist es?;In Oslo.\n2;Wann?;Heute.\n;;\n3;Hallo?;\n"
COLUMNS = {"conversation": "Vorgang", "user": "Frage", "assistant": "Antwort"}


def test_columns_are_named_by_option(project):
    project.write("export.csv", ROWS)
    assert "--column user=NAME" in imported(project, "export.csv", code=2)
    assert "Did you mean `user`?" in imported(project, "export.csv", "--column=usr=Frage", code=2)
    named = [f"--column={key}={name}" for key, name in COLUMNS.items()]
    assert "Rows; 2 conversations, 4 messages" in imported(project, "export.csv", *named)


def test_a_suites_columns_serve_plan_and_import_which_both_count_what_is_left_out(project):
    project.write("export.csv", ROWS)
    project.suite.update(sessions=["export.csv"], columns=COLUMNS)
    project.save()
    for output in (project.run("plan").output, imported(project, "export.csv")):
        assert "left out 1 conversation with no reply" in output
