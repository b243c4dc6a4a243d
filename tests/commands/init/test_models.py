import pytest

from context_rot.commands.init.find_model import DEFAULT_MODELS
from context_rot.config.model import Model
from context_rot.models import pricing
from tests.commands.init.newcomer import USUAL

KEY = "not-a-real-key"
AZURE = {"AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_ENDPOINT": "http://127.0.0.1:9"}


@pytest.mark.parametrize("provider", sorted(DEFAULT_MODELS.keys() - {"local"}))
def test_each_default_has_a_price_and_room_for_the_default_lengths(provider):
    known = pricing(Model(provider, DEFAULT_MODELS[provider]))
    assert known.price
    assert known.window > 100_000


@pytest.mark.parametrize(
    ("files", "env", "flags", "expected"),
    [
        ({}, {"ANTHROPIC_API_KEY": KEY}, (), {"provider": "anthropic"}),
        ({}, {"GOOGLE_API_KEY": KEY}, (), {"provider": "gemini", "api_key_env": "GOOGLE_API_KEY"}),
        (
            {},
            {"AWS_BEARER_TOKEN_BEDROCK": KEY, "AWS_REGION": "eu-west-1"},
            (),
            {"region": "eu-west-1"},
        ),
        (
            {},
            {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "http://127.0.0.1:9/v1"},
            (),
            {"base_url": "http://127.0.0.1:9/v1"},
        ),
        (
            {"requirements.txt": "anthropic\n"},
            {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY},
            (),
            {"provider": "anthropic"},
        ),
        (
            {"web/package.json": '{"dependencies": {"@google/genai": "1"}}'},
            {},
            ("--prompt", "prompts/system.md"),
            {"provider": "gemini"},
        ),
        (
            {".env.example": "OPENROUTER_API_KEY=\n", ".env": "ANTHROPIC_API_KEY=x"},
            {},
            (),
            {"provider": "openrouter"},
        ),
        (
            {"prompts/system.md": "---\nmodel: claude-sonnet-5\n---\nHi"},
            {},
            (),
            {"provider": "anthropic", "name": "claude-sonnet-5"},
        ),
        ({}, {"OPENAI_API_KEY": KEY}, ("--model", "claude-sonnet-5"), {"provider": "anthropic"}),
        ({}, AZURE, ("--model", "gpt-prod"), {"provider": "azure", "name": "gpt-prod"}),
        ({".env.example": "AZURE_OPENAI_ENDPOINT=\n"}, {}, (), {"provider": "local"}),
        (
            {},
            {"OPENAI_API_KEY": KEY},
            ("--provider", "ollama", "--model", "qwen3:8b"),
            {"provider": "ollama", "name": "qwen3:8b"},
        ),
    ],
)
def test_the_model_follows_flags_then_keys_then_the_repository(
    newcomer, files, env, flags, expected
):
    user = newcomer(USUAL | files)
    run = user.init(*flags, env=env)
    assert expected.items() <= user.written()["model"].items()
    assert KEY not in run.output + user.text()


def test_a_guessed_model_is_marked_and_its_key_reaches_the_workflow(newcomer):
    user = newcomer()
    run = user.init(env={"OPENAI_API_KEY": KEY})
    assert "# EDIT" in user.text().split("\n")[5]
    assert "says EDIT (line 6)" in run.output
    assert "secrets.OPENAI_API_KEY" in user.text(".github/workflows/context-rot.yml")


def test_with_no_key_the_run_is_sized_for_a_small_local_model(newcomer):
    user = newcomer()
    user.init()
    suite = user.config.suites["assistant"]
    assert (suite.setup.model.provider, suite.setup.model.context_window) == ("local", 8192)
    assert (suite.lengths, suite.samples) == ((500, 1000, 2000), 20)
    # Only the host action can install torch.
    assert "/host@" in user.text(".github/workflows/context-rot.yml")


def test_a_long_prompt_leaves_only_the_lengths_that_fit_the_window(newcomer):
    user = newcomer(USUAL | {"prompts/system.md": "word " * 4500})
    user.init()
    assert user.config.suites["assistant"].lengths == (500, 1000)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--provider", "antropic"), "Did you mean `anthropic`?"),
        (("--provider", "azure", "--model", "x"), "--base-url"),
        (("--base-url", "http://127.0.0.1:9/v1"), "--model"),
        (("--base-url", "http://me:pw@127.0.0.1:9/v1", "--model", "x"), "holds a login"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_anything_is_written(newcomer, flags, said):
    user = newcomer()
    run = user.run("init", *flags)
    assert (run.code, said in run.output) == (2, True), run.output
    assert not (user.folder / "context-rot.yml").exists()
