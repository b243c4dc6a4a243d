import re

import pytest

from context_rot.files.git import GitTree
from context_rot.files.tree import DiskTree, MemoryTree
from context_rot.project.config_file import load_config
from context_rot.project.watch import WatchedFiles, watched_changes
from tests.support.repo import Repo

APP = {
    "prompt.md": "You are the assistant of a shop.\n",
    "README.md": "We use gpt-4o through `import openai`.\n",
    "app/llm.py": (
        "from openai import OpenAI\n"
        "from app import db, settings\n"
        "from app.history import trim_history\n"
        "from app.texts import PREAMBLE, SHOP_RULES, TIMEOUT_ERROR\n"
        "\n"
        "def complete(messages):  # the one call\n"
        "    style = read('style.txt', 'conf/app.yaml', 'translations.json')\n"
        "    return OpenAI().create(model='gpt-4o', temperature=settings.temperature, seed=1)\n"
    ),
    "app/texts.py": (
        "TONE = 'Speak warmly to all of the customers.'\n"
        'PREAMBLE = f"""\n# Role\n{TONE}\nKeep it short.\n"""\n'
        "SHOP_RULES = 'Never promise a refund to any customer.'\n"
        "TIMEOUT_ERROR = 'The server took too long to answer you.'\n"
        "FOOTER = 'Thank you for shopping with us today.'\n"
    ),
    "app/bot.py": (
        "from app.llm import complete\n\n"
        "def answer(question):\n"
        "    system = 'Answer as a pirate would answer.'\n"
        "    metrics.count(1)\n"
        "    return complete([system, question])\n"
    ),
    "app/history.py": "def trim_history(messages):\n    return messages[-20:]\n",
    "app/settings.py": "temperature = 0.2\nport = 8000\nFAST = 'claude-haiku-4-5'\n",
    "app/db.py": "class Meta:\n    model = User\n\ndef save(row):\n    insert(row, retries=2)\n",
    "app/cli.py": "def main():\n    prompt = 'Please type in your full name: '\n",
    "app/report.py": "from agents import payroll\n\nRATE = 3\n",
    "app/greet.py": "import anthropic, app.words\nsay(words.opening, read(f'prompts/{name}.md'))\n",
    "app/words.py": "opening = (\n  'Always reply to the user in French.'\n  ' Be brief.'\n)\n",
    "prompts/other.md": "Say hello.\n",
    "app/dice.py": "SPEC = {'about': 'Rolls dice', 'parameters': {'type': 'object'}}\n",
    "translations.json": '{"no_prompt": "Please say something."}\n',
    "agents/payroll.py": "",
    "style.txt": "Use short words.\n",
    "notes.txt": "Buy milk.\n",
    "conf/app.yaml": "port: 80\nllm:\n  model: house-blend\n  max_tokens: 500\n",
    ".env.example": "DB_NAME=shop\nOPENAI_MODEL=house-blend\n",
    ".github/workflows/review.yml": "model: gpt-4o\n",
    "tests/test_llm.py": "import openai\nassert 1\n",
    "logs/a.json": '{"model": "gpt-4o"}\n',
    "web/route.ts": (
        "import {\n  streamText,\n} from 'ai';\n"
        "import { systemPrompt } from '@/web/lib';\n"
        "import rules from './prompts/rules';\n"
        "// Streams the reply.\n"
        "export const POST = () => streamText({ system: systemPrompt(), maxSteps: 3 });\n"
    ),
    "web/lib/index.ts": "export * from './copy';\n",
    "web/lib/copy.ts": (
        "const basePrompt = `\nBe kind.\n// and brief\n`;\n"
        "export const systemPrompt = () => `${basePrompt} Go.`;\n"
        "export const pageSize = 20;\n"
    ),
    "web/prompts/rules.ts": "export default `No refunds.`;\n",
    "web/view.tsx": (
        "import type { UIMessage } from 'ai';\nimport { useChat } from '@ai-sdk/react';\n"
        "export const width = 300;\n"
    ),
    "web/raw.js": "fetch(`${host}/v1/chat/completions`, { body: last(10) });\n",
    "svc/chat.go": (
        'package svc\n\nimport (\n\t"github.com/openai/openai-go"\n)\n\n'
        "func Ask() { send(systemPrompt, 5) }\n"
    ),
    "svc/text.go": 'package svc\n\nconst systemPrompt = "Be exact."\nconst retries = 4\n',
    "Bot.java": "import dev.langchain4j.memory.Window;\nclass Bot { int keep = 12; }\n",
    "Bot.cs": "using Microsoft.SemanticKernel;\nclass Bot { int keep = 12; }\n",
    "bot.rb": "client = OpenAI::Client.new\nkeep = 12\n",
}


@pytest.fixture(autouse=True, params=["commit", "baseline"])
def against(request, monkeypatch):
    """Each test is run against the base commit, and against the digests that a baseline keeps."""
    if request.param == "baseline":
        monkeypatch.setitem(globals(), "watched_changes", since_the_baseline)
    return request.param


def since_the_baseline(base, head, *settings):
    return WatchedFiles(head, *settings).changes_since(WatchedFiles(base, *settings).digests(None))


def watched(before, after, suite="prompt: prompt.md", read=("prompt.md",), path="c.yml"):
    text = f"model: {{provider: openai, name: m}}\nsuites:\n  s: {{sessions: logs, {suite}}}\n"
    config = load_config(MemoryTree({path: text}), path)
    base, head = (MemoryTree(t) if isinstance(t, dict) else t for t in (before, after))
    return watched_changes(base, head, config.suites["s"], config, read)


def edited(path, old, new, **options):
    assert old in APP[path]
    return watched(APP, APP | {path: APP[path].replace(old, new)}, **options)


@pytest.mark.parametrize(
    ("path", "old", "new", "line", "reason"),
    [
        ("app/llm.py", "gpt-4o", "gpt-4o-mini", 8, "names the model `gpt-4o-mini`"),
        ("app/llm.py", "seed=1", "seed=2", 8, "uses the OpenAI SDK"),
        ("app/texts.py", "Keep it short.", "Ramble.", 5, "`PREAMBLE`, which `app/llm.py` uses"),
        ("app/texts.py", "# Role", "# Job", 3, "`PREAMBLE`"),
        ("app/texts.py", "warmly", "coldly", 1, "`TONE`, which `app/llm.py` uses"),
        ("app/texts.py", "Never", "Always", 7, "`SHOP_RULES`"),
        ("app/bot.py", "pirate", "judge", 4, "`answer`, which a model call uses"),
        ("app/history.py", "-20", "-2", 2, "`trim_history`"),
        ("app/settings.py", "0.2", "0.9", 1, "`temperature`"),
        ("app/settings.py", "haiku", "opus", 3, "names the model `claude-opus-4-5`"),
        ("app/dice.py", "Rolls", "Throws", 1, "declares a tool"),
        ("app/words.py", "brief", "long", 3, "`opening`, which `app/greet.py` uses"),
        ("prompts/other.md", "hello", "bye", 1, "`app/greet.py` reads"),
        ("style.txt", "short", "long", 1, "`app/llm.py` reads"),
        ("conf/app.yaml", "house-blend", "other", 3, "the setting `model`"),
        ("conf/app.yaml", "500", "50", 4, "`app/llm.py` reads"),
        (".env.example", "house-blend", "other", 2, "the setting `OPENAI_MODEL`"),
        ("web/route.ts", "3", "1", 7, "uses the Vercel AI SDK"),
        ("web/lib/copy.ts", "and brief", "and long", 3, "`basePrompt`, which `web/route.ts` uses"),
        ("web/prompts/rules.ts", "No", "Free", 1, "`web/route.ts` uses"),
        ("web/raw.js", "10", "2", 1, "HTTP API"),
        ("svc/chat.go", "5", "6", 7, "a model SDK"),
        ("svc/text.go", "exact", "vague", 3, "`systemPrompt`, which `svc/chat.go` uses"),
        ("Bot.java", "12", "2", 2, "a model SDK"),
        ("Bot.cs", "12", "2", 2, "a model SDK"),
        ("bot.rb", "12", "2", 2, "a model SDK"),
    ],
)
def test_a_change_that_may_alter_requests_is_named(against, path, old, new, line, reason):
    [found] = edited(path, old, new)
    assert found.file == path
    assert found.line == line or against == "baseline"  # which knows the definition, not the line
    assert reason in found.message
    assert "`app` suite" in found.message


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("README.md", "gpt-4o", "gpt-5"),
        ("prompt.md", "shop", "bank"),
        ("app/llm.py", "the one call", "once gpt-4"),
        ("app/llm.py", "model='gpt-4o', ", '\n        model="gpt-4o",\n        '),
        ("app/llm.py", "\n", "\r\n"),
        ("app/texts.py", "Thank you", "Thanks"),
        ("app/texts.py", "too long", "ages"),
        ("app/bot.py", "count(1)", "count(2)"),
        ("app/settings.py", "8000", "9000"),
        ("app/db.py", "retries=2", "retries=3"),
        ("app/db.py", "User", "Account"),
        ("app/cli.py", "full name", "last name"),
        ("app/report.py", "3", "4"),
        ("translations.json", "say", "type"),
        ("notes.txt", "milk", "tea"),
        ("conf/app.yaml", "80", "81"),
        (".env.example", "shop", "store"),
        (".env.example", "DB_NAME=shop", "MAX_RETURNS=3"),
        (".github/workflows/review.yml", "gpt-4o", "gpt-5"),
        ("tests/test_llm.py", "1", "2"),
        ("logs/a.json", "gpt-4o", "gpt-5"),
        ("web/route.ts", "Streams", "Sends"),
        ("web/route.ts", "{\n  streamText,\n} from 'ai';", '{ streamText } from "ai"'),
        ("web/lib/copy.ts", "20", "30"),
        ("web/view.tsx", "300", "400"),
        ("svc/text.go", "4", "5"),
    ],
)
def test_other_changes_pass_quietly(path, old, new):
    assert edited(path, old, new) == []


@pytest.mark.parametrize(
    ("path", "line", "named"),
    [
        ("a/b/c.py", "from a.llm.utils import ask", True),
        ("a/b/c.py", "from ..llm import utils", True),
        ("a/llm/c.py", "from . import utils", True),
        ("a/llm/c.py", "from .utils import ask", True),
        ("a/b/c.py", "from a.b.utils import ask", False),
        ("a/b/c.py", "from .utils import ask", False),
        ("a/b/c.ts", "import { ask } from '../llm/utils.js'", True),
        ("a/b/c.ts", "import { ask } from '@/llm/utils'", True),
        ("a/b/c.ts", "import { ask } from './utils'", False),
        ("a/b/c.ts", "import { ask } from '@/b/utils'", False),
    ],
)
def test_an_import_of_another_file_of_the_same_name_leads_to_no_model(path, line, named):
    clients = {"a/llm/utils.py": "import openai\n", "a/llm/utils.ts": "import x from 'openai'\n"}
    before, after = (clients | {path: f"{line}\nPROMPT = '{text}'\n"} for text in ("Hi", "Ho"))
    assert bool(watched(before, after)) == named


# No name here says what it is for. `@1` marks what shapes a request, and `@0` what does not.
BY_USE = {
    "python": {
        "llm.py": "import anthropic\n",
        "web.py": (
            "import llm, conf\nfrom store import clip, note\n\n"
            "def chat():\n"
            "    depth = @1\n"
            "    history = clip(history, depth, conf.options.keep_last)\n"
            "    note(history)\n"
            "    llm.ask(history, f'{conf.ROLE}. Go.')\n\n"
            "def again():\n    llm.ask(messages[-@1:])\n\n"
            "def health():\n    return conf.options.smtp_port, @0\n"
        ),
        "store.py": "def clip(rows):\n    return rows[@1]\n\ndef note(rows):\n    send(@0)\n",
        "conf.py": (
            "ROLE = 'Desk @1'\nclass Options:\n    keep_last: int = @1\n    smtp_port: int = @0\n"
            "options = Options()\n"
        ),
        "deploy.yaml": "revisionHistoryLimit: @0\nenv:\n  - name: KEEP_LAST\n    value: '@1'\n",
        "db/meta/0001_snapshot.json": '{\n "keep_last": @0\n}\n',
        "application.yml": "bot:\n  window: @1\nserver:\n  port: @0\n",
    },
    "workspace": {
        "apps/web/route.ts": (
            "import { streamText } from 'ai';\nimport { SPAN } from '@shop/shared';\n"
            "import { rowsOf } from './db';\nimport bot from './bot.json';\n"
            "const rows = rowsOf(id);\n"
            "streamText({ system: bot.tone, messages: rows.slice(-SPAN) });\n"
        ),
        "apps/web/bot.json": '{\n "tone": "Warm @1",\n "icon": "@0.png"\n}\n',
        "apps/web/db.ts": "function rowsOf(id) {\n  db.message.all({\n    take: @1,\n  });\n}\n",
        "packages/shared/src/limits.ts": "export const SPAN = @1;\nexport const VAT = @0;\n",
    },
    "helpers": {
        "route.ts": (
            "import { streamText, tool } from 'ai';\nimport { thin, about } from './parts';\n"
            "const messages = convert(\n  thin(rows),\n);\n"
            "const find = tool({\n  description: about(),\n});\n"
        ),
        "parts.ts": (
            "const WIDTH = @1;\nconst PAGE = @0;\n"
            "function clip(row) {\n  return row.slice(@1, WIDTH);\n}\n"
            "export function thin(rows) {\n  return rows.map(clip);\n}\n"
            "export function about() {\n  return 'Finds @1 orders.';\n}\n"
            "export function page(rows) {\n  return rows.slice(@0, PAGE);\n}\n"
        ),
        "far.ts": (
            "function title() {\n  queue({\n    preprompt: `You are a titler.\nUse @1 words.`,\n"
            "    notice: 'You are the guest number @0.',\n  });\n}\n"
        ),
    },
    "settings in a function": {
        "llm.py": "import openai\n",
        "main.py": (
            "import llm\n\ndef main():\n    llm.start({\n"
            "        'max_history_size': int(env('SIZE', @1)),\n"
            "        'presence_penalty': float(env('PENALTY', @1)),\n"
            "        'port': int(env('PORT', @0)),\n    })\n"
        ),
    },
    "models": {
        "pick.py": "def pick():\n    return Model.GPT_@1, Size.PAGE_@0\n",
        "ui_tests.py": "MODEL = 'gpt-@0'\n",
        "values.yaml": (
            'MODELS: >\n  [{"id": "gpt-@1", "about": "Twice as fast as gpt-@0 and as good",'
            ' "max_tokens": @1, "rank": @0}]\n'
        ),
        "go.mod": "require github.com/cohere-ai/cohere-go v2.@1\nrequire x.io/coherence v1.@0\n",
    },
    "go": {
        "bot/ask.go": 'import "github.com/openai/openai-go"\nfunc Ask() { send(text.Guide) }\n',
        "text/text.go": "package text\n\n//go:embed guide.txt\nvar Guide string\n",
        "text/guide.txt": "Be warm @1.\n",
    },
    "c#": {
        "Bot.cs": "using OpenAI;\nclass Bot { Options o; var kept = Cut(history, o.Depth); }\n",
        "Options.cs": "class Options {\n  public int Depth { get; set; } = @1;\n}\n",
        "appsettings.json": '{\n "SystemPrompt": "Be warm @1.",\n "Depth": @0\n}\n',
    },
}


@pytest.mark.parametrize("files", BY_USE.values(), ids=BY_USE)
def test_a_value_is_watched_for_what_it_is_used_for(files):
    before = {path: re.sub("@[01]", "20", text) for path, text in files.items()}
    for path, text in files.items():
        for mark in re.finditer("@([01])", text):
            changed = re.sub("@[01]", "20", f"{text[: mark.start()]}5{text[mark.end() :]}")
            found = watched(before, before | {path: changed})
            assert [each.file for each in found] == [path] * int(mark[1]), changed


# Each holds a model library at version `1.A` and another library at `1.B`.
DEPENDENCIES = {
    "requirements.txt": "flask==1.B\nLangChain_Core[x] == 1.A \\\n  --hash=sha256:ab  # pin\n",
    "requirements/base.in": "flask>=1.B\nopenai>=1.A,<9\n",
    "pyproject.toml": '[project]\ndependencies = ["flask>=1.B", "openai>=1.A"]\n',
    "poetry/pyproject.toml": 'flask = "^1.B"\nopenai = { version = "^1.A" }\n',
    "environment.yml": "  - flask=1.B\n  - openai=1.A\n",
    "uv.lock": 'name = "flask"\nversion = "1.B"\n\nname = "langgraph"\nversion = "1.A"\n',
    "poetry.lock": 'name = "flask"\nversion = "1.B"\n\nname = "litellm"\nversion = "1.A"\n',
    "Pipfile.lock": '"flask": {"version": "==1.B"},\n"openai": {"hashes": [],\n"version": "==1.A"}',
    "package.json": '{"dependencies": {"chai": "^1.B", "ai": "^1.A"}}',
    "package-lock.json": (
        '"node_modules/@x/ai": {"version": "1.B"},\n'
        '"node_modules/@ai-sdk/openai": {\n"version": "1.A"}'
    ),
    "yarn.lock": 'chai@^1:\n  version "1.B"\n\n"@langchain/core@^1":\n  version "1.A"\n',
    "berry/yarn.lock": '"chai@npm:^1":\n  version: 1.B\n\n"openai@npm:^1":\n  version: 1.A\n',
    "pnpm-lock.yaml": "packages:\n  zod@1.B: {}\n  '@ai-sdk/openai@1.A(zod@1.B)': {}\n",
    "bun.lock": '"zod": ["zod@1.B"],\n"ai": ["ai@1.A"]\n',
    "go.mod": "require (\n\tgolang.org/x/net v1.B\n\tgithub.com/openai/openai-go v1.A\n)\n",
    "Cargo.lock": 'name = "serde"\nversion = "1.B"\nname = "async-openai"\nversion = "1.A"\n',
    "Gemfile.lock": "    rails (1.B)\n    ruby-openai (1.A)\n",
    "composer.json": '{"laravel/framework": "^1.B", "openai-php/client": "^1.A"}',
    "Bot.csproj": '<P Include="Serilog" Version="1.B"/><P Include="OpenAI" Version="1.A"/>',
    "pom.xml": "<junit.version>1.B</junit.version><spring-ai.version>1.A</spring-ai.version>",
    "build.gradle": "set('a', '1.A'); b = '1.B'\n'org.x:json:$b' 'dev.langchain4j:core:${a}'",
    "libs.versions.toml": (
        'a = "1.A"\nb = "1.B"\nx = { module = "dev.langchain4j:core", version.ref = "a" }\n'
    ),
    "build.gradle.kts": 'api("org.x:json:1.B")\napi("dev.langchain4j:langchain4j:1.A")\n',
}


def upgraded(path, letter, **options):
    before, after = (
        {path: DEPENDENCIES[path].replace(f"1.{letter}", v).replace(".A", ".0").replace(".B", ".0")}
        for v in ("1.0", "1.7")
    )
    files = options.pop("files", {})
    return watched(before | files, after | files, **options)


@pytest.mark.parametrize("path", DEPENDENCIES)
def test_only_a_model_librarys_upgrade_is_named(path):
    [found] = upgraded(path, "A")
    nearby = DEPENDENCIES[path].splitlines()[found.line - 1 : found.line + 1]
    assert "1.A" in "".join(nearby)
    assert upgraded(path, "B") == []


@pytest.mark.parametrize(
    ("helper", "named"),
    [("import flask", True), ("import unlisted_name", True), ("import json, jinja2", False)],
)
def test_a_library_that_a_hook_imports_is_watched(helper, named):
    files = {"app/hooks.py": "from . import helper\n", "app/helper.py": helper}
    suite = "prompt: prompt.md, history: {python: 'app.hooks:trim'}"
    assert bool(upgraded("uv.lock", "B", files=files, suite=suite)) == named


def test_a_prompt_constant_under_test_leaves_the_rest_of_its_file_watched():
    options = {"suite": "prompt: {file: app/texts.py, key: SHOP_RULES}", "read": ["app/texts.py"]}
    assert edited("app/texts.py", "Never", "Always", **options) == []
    assert edited("app/texts.py", "Keep it short.", "Ramble.", **options)


def test_a_module_that_a_prompt_constant_imports_stays_watched():
    suite = "prompt: {file: app/texts.py, key: SHOP_RULES}"
    assert edited("app/llm.py", "seed=1", "seed=2", suite=suite, read=["app/llm.py"])


def test_a_file_that_a_hook_runs_is_watched_only_for_what_a_hook_cannot_return():
    assert edited("app/llm.py", "seed=1", "seed=2", read=["app/llm.py"]) == []
    assert edited("app/llm.py", "gpt-4o", "gpt-5", read=["app/llm.py"])


@pytest.mark.parametrize(
    ("watch", "named"),
    [
        ("[]", []),
        ("'*.txt'", ["notes.txt"]),
        ("[auto, '*.txt']", ["Bot.cs", "app/history.py", "notes.txt"]),
        ("[auto, '!app']", ["Bot.cs"]),
        ("['!app/**/*.py']", ["Bot.cs"]),
    ],
)
def test_globs_replace_extend_or_narrow_the_default(watch, named):
    after = APP | {name: APP[name] + "    x = 1\n" for name in ("notes.txt", "app/history.py")}
    after["Bot.cs"] += "class B {}\n"
    found = watched(APP, after, suite=f"prompt: prompt.md, watch: {watch}")
    assert [each.file for each in found] == named


def test_an_app_suite_in_the_config_switches_nothing_off():
    both = "prompt: prompt.md}\n  a: {app: {command: ./driver}"
    assert edited("app/llm.py", "gpt-4o", "gpt-5", suite=both)


def test_an_application_in_a_folder_of_examples_is_watched_by_its_own_config():
    before, after = ({"examples/bot/a.py": f"import openai\nx = {n}\n"} for n in (1, 2))
    assert watched(before, after) == []
    assert watched(before, after, path="examples/bot/c.yml")


def test_committed_edited_added_and_removed_files_count_and_ignored_ones_do_not(tmp_path):
    repo = Repo.init(tmp_path)
    code = "import openai\nx = 1\n"
    names = ["committed.py", "edited file.py", "removed.py"]
    repo.commit({**dict.fromkeys([*names, "same.py"], code), ".gitignore": "ignored.py"})
    base = GitTree(tmp_path, "HEAD")
    repo.commit({"committed.py": code + "y = 2\n"})
    repo.write({"edited file.py": code + "y = 2\n", "removed.py": None, "image.txt": b"\x81\0\xff"})
    repo.write({"untracked.py": code, "ignored.py": code})
    assert [each.file for each in watched(base, DiskTree(tmp_path))] == [*names, "untracked.py"]
