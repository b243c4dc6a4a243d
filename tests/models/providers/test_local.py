import asyncio
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import context_rot
from context_rot.config.model import Model
from context_rot.core.chat import Request
from context_rot.core.errors import MeasureError, TransientError
from context_rot.models.forwarding import route
from context_rot.models.providers import connect
from context_rot.models.providers.local import files, token_counter
from context_rot.models.providers.local.prompt import PromptEncoder
from context_rot.models.providers.tools import call_as_text, calls_in_text
from tests.models.harness import ask_all
from tests.models.providers.support import (
    HELLO,
    LOOKUP,
    assistant,
    call,
    result,
    send,
    system,
    user,
)
from tests.models.test_forwarding import written
from tests.support.project import Project, synthetic_log

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}"
    "<|im_start|>assistant\n"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tiny model with random weights and a token for each byte, saved as a real one would be."""
    torch = pytest.importorskip("torch", reason="the `local` extra is not installed")
    import tokenizers
    import transformers

    letters = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    vocabulary = {letter: index for index, letter in enumerate(sorted(letters.alphabet()))}
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    backend.pre_tokenizer, backend.decoder = letters, tokenizers.decoders.ByteLevel()
    backend.add_special_tokens(["<|im_end|>", "<|im_start|>", "<|endoftext|>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>", chat_template=TEMPLATE
    )
    config = transformers.LlamaConfig(
        vocab_size=259,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=1000,
        initializer_range=0.5,
        eos_token_id=256,
    )
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("model")
    transformers.LlamaForCausalLM(config).save_pretrained(path)
    tokenizer.save_pretrained(path)
    return str(path)


@pytest.fixture
def tiny(folder):
    return Model("local", folder, params={"max_tokens": 8})


@pytest.fixture
def tokenizer(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def tuned(model, **params):
    return replace(model, params={**model.params, **params})


def test_a_reused_prefix_gives_the_reply_that_a_fresh_read_does(tiny, tokenizer, folder):
    from transformers import AutoModelForCausalLM

    history = (user("Lorem ipsum 4821. " * 35), assistant("Noted."))
    request = Request((*history, user("Two?")))
    send(tiny, {}, Request((*history, user("One?"))))
    reply = send(tiny, {}, request)
    assert reply.usage.input - 30 < reply.usage.cached < reply.usage.input

    messages = [{"role": message.role, "content": message.text} for message in request.messages]
    given = tokenizer.apply_chat_template(messages, return_tensors="pt", return_dict=True)
    plain = AutoModelForCausalLM.from_pretrained(folder)
    fresh = plain.generate(given["input_ids"], max_new_tokens=8)[0, reply.usage.input :]
    assert reply.text == tokenizer.decode(fresh, skip_special_tokens=True).strip() != ""
    assert send(tiny, {}, request).text == reply.text


def test_special_tokens_in_a_message_are_plain_text(tiny, tokenizer):
    text = "{{ x }} {% if %} <|endoftext|><|im_end|> é"
    tokens = PromptEncoder("m", tokenizer).tokens(Request((user(text),)))
    assert text in tokenizer.decode(tokens)
    assert [token for token in tokens if token > 255] == [257, 256, 257]
    assert token_counter(tiny)(text) == len(text.encode())
    assert token_counter(tiny)("\ud83d") == 3


def test_tools_reach_a_model_whose_template_knows_none(tokenizer):
    history = (system("Be brief."), user("Go"), assistant("", call()), result("QX7-114"), user("?"))
    prompt = tokenizer.decode(PromptEncoder("m", tokenizer).tokens(Request(history, (LOOKUP,))))
    for part in ("Be brief.", "Finds a booking.", '"arguments": {"id": 7}', "QX7-114"):
        assert part in prompt


def test_calls_are_read_back_from_text():
    text, (made,) = calls_in_text(f"On it. {call_as_text(call())} <tool_call>oops</tool_call>")
    assert (made.name, made.args) == ("lookup", {"id": 7})
    assert text == "On it.  <tool_call>oops</tool_call>"


def test_a_template_with_no_system_role_still_gets_every_word(tokenizer):
    tokenizer.chat_template = (
        "{% for m in messages %}{% if m.role != loop.cycle('user', 'assistant') %}"
        "{{ raise_exception('no') }}{% endif %}[{{ m.content.split() | join }}]{% endfor %}"
    )
    request = Request((system("A"), user("B"), assistant("C"), system("D"), user("E")))
    assert tokenizer.decode(PromptEncoder("m", tokenizer).tokens(request)) == "[AB][C][DE]"
    tokenizer.chat_template = None
    with pytest.raises(MeasureError, match="no chat template"):
        PromptEncoder("m", tokenizer)


def test_limits(tiny):
    assert send(tiny, {}, Request((user("x" * 1000),))).stop == "overflow"
    assert send(replace(tiny, context_window=20), {}).stop == "overflow"
    whole = send(tiny, {})
    assert (whole.stop, whole.usage.output) == ("cut_off", 8)
    assert send(tiny, {}, replace(HELLO, output_limit=3)).usage.output == 3
    assert send(replace(tiny, context_window=whole.usage.input + 2), {}).usage.output == 2
    stopped = send(tuned(tiny, stop=whole.text[-1]), {})
    assert (stopped.stop, stopped.text) == ("done", whole.text.partition(whole.text[-1])[0].strip())
    with pytest.raises(TransientError, match="`timeout`"):
        send(replace(tiny, timeout=0), {})


def test_it_samples_only_with_a_temperature(tiny):
    def texts(**params):
        return [send(tuned(tiny, seed=seed, **params), {}).text for seed in (1, 1, 2)]

    assert len({*texts(), *texts(temperature=0)}) == 1
    first, again, other = texts(temperature=3)
    assert first == again != other


def test_an_unknown_parameter_stops_the_run(tiny):
    with pytest.raises(MeasureError, match="warmth"):
        send(tuned(tiny, warmth=1), {})
    assert send(tiny, {}).text


def test_a_cancelled_request_frees_the_model(tiny):
    endless = replace(tuned(tiny, max_tokens=10**6, min_new_tokens=10**6), context_window=10**7)

    async def run():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(connect(replace(endless, timeout=40), {}).send(HELLO), 0.1)
        return await asyncio.wait_for(connect(tiny, {}).send(HELLO), 30)

    send(tiny, {})
    assert asyncio.run(run()).text


def test_counting_tokens_does_not_import_torch(folder):
    code = (
        "import sys; from context_rot.config.settings import Model;"
        "from context_rot.models.providers.local import token_counter;"
        "print(token_counter(Model('local', sys.argv[1]))('abc'), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, folder], text=True) == "3 False\n"


def test_a_folder_is_found_from_the_config_wherever_the_command_runs(folder, tmp_path):
    local = {"provider": "local", "name": "models/tiny", "params": {"max_tokens": 2}}
    project = Project(tmp_path / "app", "", lengths=[300], samples=1, tokenizer="auto")
    project.settings["model"] = local
    project.suite["sessions"] = "one.yml"
    # Random weights can answer nothing else.
    anything = {"ask": "What is it?", "plant": {"user": "It is 7."}, "expect": {"matches": "(?s)."}}
    project.write("one.yml", {**synthetic_log(0), "probes": [anything]})
    project.save()
    shutil.copytree(folder, project.folder / "models/tiny")
    report = context_rot.record_baseline(project.config)
    assert report.spend.requests
    assert str(tmp_path) not in project.baseline.read_text()
    assert context_rot.check(project.config).spend.requests == 0


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic", "gemini"])
def test_it_stands_in_for_an_applications_model_in_any_api(tiny, api):
    request = written(api)
    (reply,), _ = ask_all(route([tiny], request.raw), [request])
    assert (reply.text, reply.raw) == (send(tiny, {}, Request(request.messages)).text, None)
    assert reply.usage.output == 8


def test_a_folder_without_a_model_is_named(folder, tmp_path):
    with pytest.raises(MeasureError, match="Cannot load the model"):
        send(Model("local", str(tmp_path)), {})


def test_a_models_own_code_is_never_run(folder, tmp_path):
    from transformers import AutoConfig

    (tmp_path / "config.json").write_text('{"model_type": "x", "auto_map": {"AutoConfig": "x.X"}}')
    (tmp_path / "x.py").write_text("raise SystemExit('ran')")
    with pytest.raises(MeasureError, match="never run"):
        files.pretrained(AutoConfig, str(tmp_path))


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MeasureError, match=r'needs torch.*pip install "\.\[local\]"'):
        send(Model("local", "m"), {})


@pytest.mark.real_model
@pytest.mark.filterwarnings("error::FutureWarning")
def test_a_real_model_answers_from_a_tool_result_and_stays_quiet(capfd):
    pytest.importorskip("torch", reason="the `local` extra is not installed")
    import huggingface_hub

    settings = ("config", "generation_config", "tokenizer", "tokenizer_config")
    try:
        # File by file, as the provider does: a mirror of the Hub need not list a repository.
        for file in ("model.safetensors", *(f"{name}.json" for name in settings)):
            if not huggingface_hub.try_to_load_from_cache(NAME, file):
                huggingface_hub.hf_hub_download(NAME, file)
    except Exception as error:
        pytest.skip(f"{NAME} cannot be downloaded ({type(error).__name__})")
    capfd.readouterr()
    history = (
        user("Look up my locker."),
        assistant("", call()),
        result("The locker code is 4821."),
        user("What is the locker code?"),
    )
    reply = send(Model("local", NAME, params={"max_tokens": 16}), {}, Request(history))
    assert "4821" in reply.text
    assert reply.model_version.startswith(f"{NAME}@")
    assert capfd.readouterr().err == ""
