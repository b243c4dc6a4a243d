import compileall
import gc
import os

import pytest

from context_rot.config.setup import PromptSource
from context_rot.core.errors import InputError, Where
from context_rot.files.git import git
from context_rot.files.text import write_text
from context_rot.files.tree import DiskTree, MemoryTree, RecordingTree
from context_rot.targets.template.hooks import Hook

CONFIG = Where("context-rot.yml", 7)


def hook_in(tree, target="app:run", folder=""):
    return Hook(tree, PromptSource(CONFIG, python=target, folder=folder))


def hook_of(code, target="app:run"):
    return hook_in(MemoryTree({"app.py": code}), target)


def checkout(root, files):
    for path, text in files.items():
        write_text(root / path, text)
    git(root, "init", "-q")
    return DiskTree(root)


def test_only_what_the_signature_takes_is_passed():
    assert hook_of("def run(a, /, b=2): return a, b").call(a="é\n\ud83d", c=3) == ["é\n\ud83d", 2]
    assert hook_of("def run(**more): return more").call(self=1) == {"self": 1}


def test_async_functions_share_one_loop_and_one_process():
    hook = hook_of(
        "import asyncio, os\nasync def run(): return os.getpid(), id(asyncio.get_running_loop())"
    )
    assert hook.call() == hook.call()


def test_the_process_ends_with_the_hook():
    hook = hook_of("import os\ndef run(): return os.getpid()")
    child = hook.call()
    del hook
    gc.collect()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_prints_and_reads_do_not_touch_the_protocol_or_our_output(capfd):
    hook = hook_of(
        "import os, sys\nprint('loading')\n"
        "def run():\n    os.write(1, b'x' * 200_000)\n    return sys.stdin.read()"
    )
    assert [hook.call(), hook.call()] == ["", ""]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("target", ["lib/pkg/main.py:Bot.run", "pkg.main:Bot.run"])
def test_a_file_or_a_module_is_found_from_the_config(target):
    main = "from . import words\nclass Bot:\n    def run(): return words.HI"
    folder = "bot" if target.startswith("lib") else "bot/lib"
    files = {"__init__.py": "", "main.py": main, "words.py": "HI = 'hi'"}
    tree = MemoryTree({f"bot/lib/pkg/{name}": text for name, text in files.items()})
    assert hook_in(tree, target, folder).call() == "hi"


def test_a_file_may_share_its_name_with_a_standard_module():
    tree = MemoryTree(
        {"x/json.py": "from near import HI\ndef run(): return HI", "x/near.py": "HI=1"}
    )
    assert hook_in(tree, "x/json.py:run").call() == 1


@pytest.mark.parametrize("home", ["src", "services/api"])
def test_base_and_head_do_not_mix_under_an_editable_install(tmp_path, monkeypatch, home):
    def version(name):
        return {
            "app.py": "import importlib\ndef run(m): return importlib.import_module(m).NAME",
            f"{home}/team/__init__.py": "",
            f"{home}/team/words.py": f"NAME = {name!r}",
            f"{home}/spaced/words.py": f"NAME = {name!r}",
        }

    head = hook_in(checkout(tmp_path, {**version("head"), f"{home}/team/new.py": "NAME = 1"}))
    base = hook_in(MemoryTree(version("base")))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / home))
    for module in ("team.words", "spaced.words"):
        assert (base.call(m=module), head.call(m=module)) == ("base", "head")
    with pytest.raises(InputError, match=r"No module named 'team\.new'"):
        base.call(m="team.new")
    assert not list(tmp_path.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("code", "target", "error"),
    [
        (
            "import json\ndef run():\n    json.loads('x')",
            "app:run",
            r"^app\.py:3: .*JSONDecodeError",
        ),
        ("\ndef run(:", "app:run", r"^app\.py:2: .*SyntaxError"),
        ("import nonesuch", "app:run", r"^app\.py:1: .*nonesuch.*install"),
        ("", "app:run", r"^context-rot\.yml:7: .*no attribute 'run'"),
        ("", "app.run", "does not name a function"),
        ("", "../app.py:run", "outside the repository"),
        ("", "gone.py:run", "no file `gone.py`"),
        ("def run(): return object()", "app:run", "not JSON"),
        ("def run(): raise SystemExit(4)", "app:run", r"^app\.py:1: .*SystemExit"),
    ],
)
def test_failures_say_where(code, target, error):
    with pytest.raises(InputError, match=error):
        hook_of(code, target).call()


def test_a_hook_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr("context_rot.targets.template.hooks.hook.DEADLINE_SECONDS", 0.3)
    with pytest.raises(InputError, match=r"did not return within 0\.3 seconds"):
        hook_of("import time\ndef run(): time.sleep(600)").call()


def test_secrets_are_scrubbed_from_errors_and_a_crash_is_survived(monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "synthetic-secret")
    hook = hook_of(
        "import os\n"
        "def run(crash):\n"
        "    os.environ['LATE_KEY'] = 'loaded-later'\n"
        "    if crash: print('got', os.environ['TEAM_TOKEN']); os._exit(9)\n"
        "    raise ValueError(os.environ['TEAM_TOKEN'] + ' loaded-later')"
    )
    with pytest.raises(InputError, match=r"exit code 9, after printing: got \*\*\*\)"):
        hook.call(crash=True)
    with pytest.raises(InputError, match=r"ValueError: \*\*\* \*\*\*\)"):
        hook.call(crash=False)


def test_sources_are_recorded_but_nothing_that_may_be_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "synthetic-secret")
    kept = {
        "app.py": "import pathlib\n"
        "def run(paths):\n"
        "    import late\n"
        "    pathlib.Path('log.txt').write_text('x')\n"
        "    for path in paths: pathlib.Path(path).read_bytes()\n"
        "    return late.TEXT",
        "late.py": "TEXT = open('prompts/a.md').read()",
        "prompts/a.md": "Be kind.",
    }
    private = {
        ".env": "A=1",
        ".aws/config": "A=1",
        "prod.env": "A=1",
        "local.yml": "ignored",
        "notes.txt": "synthetic-secret",
        "env/pyvenv.cfg": "",
        "env/bin/tool.py": "",
        "model.bin": "ab\0cdef",
        "big.txt": "x" * 1_000_001,
    }
    files = {**kept, **private, ".gitignore": "local.yml", "unread.md": ""}
    tree = RecordingTree(checkout(tmp_path, files))
    (tmp_path / "link.txt").symlink_to(".env")
    assert hook_in(tree).call(paths=[*private, "link.txt", "log.txt"]) == "Be kind."
    assert tree.sources == kept
    assert hook_in(MemoryTree(tree.sources)).call(paths=[]) == "Be kind."


def test_a_module_loaded_from_bytecode_is_recorded(tmp_path):
    tree = RecordingTree(checkout(tmp_path, {"app.py": "def run(): return 1"}))
    compileall.compile_dir(tmp_path, quiet=1)
    assert hook_in(tree).call() == 1
    assert list(tree.sources) == ["app.py"]
