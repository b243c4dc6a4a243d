"""The vendors' official clients against the gateway, over real HTTP."""

import asyncio
import json
import threading

import anthropic
import httpx
import openai
import pytest
from google import genai
from google.genai import errors, types
from pydantic import BaseModel

from context_rot.core.chat import Reply, ToolCall
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.inspection.tool_order import find_orphans
from context_rot.targets.app.gateway.server import Gateway
from context_rot.targets.app.gateway.wire import HttpError
from context_rot.targets.app.stand_in import ReplyOption, write_reply

TEXT = "Héllo, the sofa is on its way."
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
ASK = [{"role": "user", "content": "Where is it?"}]
streams = pytest.mark.parametrize("stream", [False, True])


class Verdict(BaseModel):
    reason: str
    is_safe: bool
    flagged: bool


class Vendor:
    """Calls a tool that is offered, unless the request ends with its result."""

    async def answer(self, received):
        self.received = received
        if received.raw.model == "busy":
            raise HttpError(429, "Slow down.")
        if received.tools and not received.format.tool and received.messages[-1].role != "tool":
            return Reply(calls=(ToolCall("call_1", "track", '{"id": "7"}'),))
        return write_reply(received, [TEXT], ReplyOption(), lambda text, _: text)

    def saw_the_tool_exchange(self):
        messages = self.received.messages
        assert [m.role for m in messages] == ["system", "user", "assistant", "tool"]
        assert messages[2].calls[0].args == {"id": "7"}
        assert not list(find_orphans(self.received.raw.api, messages))
        assert list(find_orphans(self.received.raw.api, messages[:-1]))
        assert list(find_orphans(self.received.raw.api, messages[-1:]))


@pytest.fixture(scope="module")
def vendor():
    vendor, loop = Vendor(), asyncio.new_event_loop()
    gateway = Gateway(vendor.answer, Tokenizer("estimate", estimate_tokens))
    loop.run_until_complete(gateway.__aenter__())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    vendor.url = url = gateway.url
    vendor.openai = openai.OpenAI(base_url=f"{url}/v1", api_key="dummy")
    vendor.anthropic = anthropic.Anthropic(base_url=url, api_key="dummy")
    vendor.gemini = genai.Client(api_key="dummy", http_options={"base_url": url})
    yield vendor
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.run_until_complete(gateway.__aexit__())
    loop.close()


@streams
def test_openai_chat(vendor, stream):
    def complete(messages):
        tools = [
            {
                "type": "function",
                "function": {"name": "track", "parameters": SCHEMA, "strict": True},
            }
        ]
        asked = {"model": "gpt-4o", "messages": messages, "tools": tools}
        if not stream:
            return vendor.openai.chat.completions.create(**asked)
        options = {"include_usage": True}
        with vendor.openai.chat.completions.stream(**asked, stream_options=options) as events:
            return events.get_final_completion()

    messages = [{"role": "system", "content": "Help."}, *ASK]
    message = complete(messages).choices[0].message
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "Near."}
    completion = complete([*messages, message, result])

    assert completion.choices[0].message.content == TEXT
    assert completion.usage.prompt_tokens > 20
    vendor.saw_the_tool_exchange()


@streams
@pytest.mark.parametrize("memory", ["previous_response_id", "conversation", "item_reference"])
def test_openai_responses(vendor, stream, memory):
    def respond(items, **more):
        tools = [{"type": "function", "name": "track", "parameters": SCHEMA}]
        asked = {"model": "gpt-4o", "instructions": "Help.", "input": items, "tools": tools, **more}
        if not stream:
            return vendor.openai.responses.create(**asked)
        with vendor.openai.responses.stream(**asked) as events:
            return events.get_final_response()

    stored = {memory: vendor.openai.conversations.create().id} if memory == "conversation" else {}
    first = respond("Where is it?", **stored)
    (call,) = first.output
    items = [{"type": "function_call_output", "call_id": call.call_id, "output": "Near."}]
    if memory == "item_reference":
        items = [*ASK, {"type": memory, "id": call.id}, *items]
    elif not stored:
        stored = {memory: first.id}

    assert respond(items, **stored).output_text == TEXT
    vendor.saw_the_tool_exchange()
    assert len(vendor.received.raw.body["input"]) == 3


@streams
def test_anthropic(vendor, stream):
    def create(messages):
        tools = [{"name": "track", "input_schema": SCHEMA}]
        system = [{"type": "text", "text": "Help."}]
        asked = {"model": "claude", "max_tokens": 99, "system": system, "tools": tools}
        if not stream:
            return vendor.anthropic.messages.create(**asked, messages=messages)
        with vendor.anthropic.messages.stream(**asked, messages=messages) as events:
            return events.get_final_message()

    content = create(ASK).content
    result = {"type": "tool_result", "tool_use_id": content[0].id, "content": "Near."}
    turns = [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]

    assert create([*ASK, *turns]).content[0].text == TEXT
    vendor.saw_the_tool_exchange()


def test_anthropic_thread_is_read_as_the_whole_conversation(vendor):
    def create(messages, previous=None, **more):
        thread = {"type": "continue", "previous_message_id": previous}
        body = {"thread": thread if previous else {"type": "create"}}
        asked = {"model": "claude", "max_tokens": 99, "messages": messages, **more}
        return vendor.anthropic.messages.create(**asked, extra_body=body)

    first = create(ASK, system="Help.", tools=[{"name": "track", "input_schema": SCHEMA}])
    result = {"type": "tool_result", "tool_use_id": first.content[0].id, "content": "Near."}
    second = create([{"role": "user", "content": [result]}], first.id)
    vendor.saw_the_tool_exchange()

    create(ASK, second.id)
    assert [m.text for m in vendor.received.messages[-3:]] == ["Near.", TEXT, "Where is it?"]
    assert vendor.received.raw.body.keys() == {"model", "max_tokens", "messages", "system", "tools"}
    with pytest.raises(anthropic.NotFoundError, match="No stored thread"):
        create(ASK, "msg_gone")


@streams
def test_gemini(vendor, stream):
    tool = {"function_declarations": [{"name": "track", "parameters_json_schema": SCHEMA}]}
    config = {"system_instruction": "Help.", "tools": [tool]}
    chat = vendor.gemini.chats.create(model="gemini-2.5-flash", config=config)

    def send(message):
        return list(chat.send_message_stream(message)) if stream else [chat.send_message(message)]

    (call,) = send("Where is it?")[0].function_calls
    chunks = send(types.Part.from_function_response(name=call.name, response={"result": "Near."}))

    assert "".join(chunk.text for chunk in chunks) == TEXT
    assert vendor.received.raw.model == "gemini-2.5-flash"
    vendor.saw_the_tool_exchange()


def test_structured_output_parses_in_each_client(vendor):
    config = {"response_mime_type": "application/json", "response_schema": Verdict}
    claude = {"model": "claude", "max_tokens": 99, "messages": ASK}
    tool = {"name": "verdict", "input_schema": Verdict.model_json_schema()}
    chat = vendor.openai.chat.completions.parse(model="m", messages=ASK, response_format=Verdict)
    forced = vendor.anthropic.messages.create(**claude, tools=[tool], tool_choice={"type": "any"})

    parsed = [
        chat.choices[0].message.parsed,
        vendor.openai.responses.parse(model="m", input=ASK, text_format=Verdict).output_parsed,
        vendor.anthropic.messages.parse(**claude, output_format=Verdict).parsed_output,
        Verdict(**forced.content[0].input),
        vendor.gemini.models.generate_content(model="m", contents="Hi", config=config).parsed,
    ]

    assert parsed == [Verdict(reason=TEXT, is_safe=True, flagged=False)] * 5


def test_token_counts_and_model_lists(vendor):
    counts = [
        vendor.openai.responses.input_tokens.count(model="m", input=ASK).input_tokens,
        vendor.anthropic.messages.count_tokens(model="m", messages=ASK).input_tokens,
        vendor.gemini.models.count_tokens(model="m", contents="Where is it?").total_tokens,
    ]

    assert counts == [11] * 3
    assert "gpt-4o" in [model.id for model in vendor.openai.models.list()]
    assert "claude-sonnet-4-5" in [model.id for model in vendor.anthropic.models.list()]
    assert "models/gemini-2.5-flash" in [model.name for model in vendor.gemini.models.list()]
    assert vendor.openai.models.retrieve("any-name").id == "any-name"


def test_embeddings_of_texts_that_share_words_are_close(vendor):
    texts = ["What is my locker code?", "The locker code is 12.", "What is my favourite colour?"]
    from_openai = vendor.openai.embeddings.create(model="text-embedding-3-small", input=texts).data
    from_gemini = vendor.gemini.models.embed_content(model="gemini-embedding-001", contents=texts)

    for question, related, other in (
        [item.embedding for item in from_openai],
        [item.values for item in from_gemini.embeddings],
    ):
        near, far = (sum(a * b for a, b in zip(question, v, strict=True)) for v in (related, other))
        assert near > 2 * far
    assert len(from_openai[0].embedding) == 1536


def test_azure_names_its_deployment_in_the_path(vendor):
    client = openai.AzureOpenAI(
        azure_endpoint=vendor.url, api_key="dummy", api_version="2024-10-21"
    )

    assert client.chat.completions.create(model="ours", messages=ASK).model == "ours"


def test_each_client_raises_its_own_error(vendor):
    with pytest.raises(openai.RateLimitError, match="Slow down"):
        vendor.openai.chat.completions.create(model="busy", messages=ASK)
    with pytest.raises(anthropic.RateLimitError, match="rate_limit_error"):
        vendor.anthropic.messages.create(model="busy", max_tokens=9, messages=ASK)
    with pytest.raises(errors.ClientError, match="RESOURCE_EXHAUSTED"):
        vendor.gemini.models.generate_content(model="busy", contents="Hi")
    with pytest.raises(openai.NotFoundError, match="No stored response"):
        vendor.openai.responses.create(model="m", input="Hi", previous_response_id="resp_gone")


@pytest.mark.parametrize(
    "route", ["chat/completions", "responses", "messages", "embeddings", "models/m:generateContent"]
)
def test_no_body_makes_the_gateway_fail(vendor, route):
    odd = [
        None,
        7,
        "\ud800",
        [],
        [7],
        [{}],
        [{"role": "king", "content": "x"}],
        {"id": 1},
        [{"id": []}],
    ]
    keys = ("messages", "input", "contents", "tools", "tool_choice", "system", "response_format")
    sound = {"messages": ASK, "input": "Hi", "contents": [{"parts": [{"text": "Hi"}]}]}
    bodies = [
        "{",
        "[]",
        "[" * 5000,
        *(json.dumps({**sound, key: value}) for key in keys for value in odd),
    ]

    with httpx.Client() as client:
        statuses = {
            client.post(f"{vendor.url}/v1/{route}", content=body).status_code for body in bodies
        }

    assert statuses <= {200, 400, 404}
