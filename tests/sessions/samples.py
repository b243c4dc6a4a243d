"""One synthetic conversation, with one tool call, as each format would record it."""

import json
from html import escape

from tests.sessions.synthetic import assistant, call, completion, result, user

ASK, ARGS, FOUND, ANSWER = "Where is it?", {"id": 7}, "In Oslo.", "It is in Oslo."
SCRIPT = [f"u: {ASK}", 'a: find({"id": 7})', f"t: {FOUND}", f"a: {ANSWER}"]

dump = json.dumps
CHAT = [user(ASK), assistant(None, call("c", arguments=dump(ARGS))), result("c", FOUND)]
WHOLE = [*CHAT, assistant(ANSWER)]
ITEMS = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": ASK}]},
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "call_id": "c", "name": "find", "arguments": dump(ARGS)},
    {"type": "function_call_output", "call_id": "c", "output": FOUND},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
]
BLOCKS = [
    user(ASK),
    assistant([{"type": "tool_use", "id": "c", "name": "find", "input": ARGS}]),
    user(
        [{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": FOUND}]}]
    ),
    assistant([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}]),
]
RESPONSE_PART = {"functionResponse": {"name": "find", "response": {"output": FOUND}}}
CONTENTS = [
    {"parts": [{"text": ASK}]},
    {"role": "model", "parts": [{"functionCall": {"name": "find", "args": ARGS}}]},
    {"role": "user", "parts": [RESPONSE_PART]},
    {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": ANSWER}]},
]
CONVERSE = [
    user([{"text": ASK}, {"cachePoint": {"type": "default"}}]),
    assistant([{"toolUse": {"toolUseId": "c", "name": "find", "input": ARGS}}]),
    user([{"toolResult": {"toolUseId": "c", "content": [{"text": FOUND}]}}]),
]
AI_SDK = [
    user(ASK),
    assistant([{"type": "tool-call", "toolCallId": "c", "toolName": "find", "input": ARGS}]),
    {
        "role": "tool",
        "content": [
            {"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": FOUND}}
        ],
    },
]
UI_PARTS = [
    {"type": "step-start"},
    {"type": "tool-find", "toolCallId": "c", "input": ARGS, "output": FOUND},
    {"type": "text", "text": ANSWER},
]
LANGCHAIN = [
    ("Human", {"content": ASK}),
    ("AI", {"content": "", "tool_calls": [{"name": "find", "args": ARGS, "id": "c"}]}),
    ("Tool", {"content": FOUND, "tool_call_id": "c"}),
    ("AI", {"content": ANSWER}),
]
DUMPED = [{"lc": 1, "id": ["langchain", f"{kind}Message"], "kwargs": k} for kind, k in LANGCHAIN]
PARTS = [
    {"role": "user", "parts": [{"type": "text", "content": ASK}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "name": "find", "arguments": ARGS}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "response": FOUND}]},
    {"role": "assistant", "parts": [{"type": "text", "content": ANSWER}]},
]
CHUNKS = [
    {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {"content": piece}}]}
    for piece in (ANSWER[:4], ANSWER[4:])
]


def span(attributes, **more):
    return {"trace_id": "t", "span_id": "s", "attributes": attributes, **more}


def otlp(attributes):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    return {"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "t", "attributes": pairs}]}]}]}


def flattened(prefix, value):
    if not isinstance(value, dict | list | tuple):
        return {} if value is None else {prefix: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, m in members for k, v in flattened(f"{prefix}.{key}", m).items()}


def openinference(message):
    calls = [{"tool_call": made} for made in message.get("tool_calls", ())]
    return {"message": {**message, "tool_calls": calls}}


def node(key, parent, role, text, recipient="all"):
    content = {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role, "name": "find"}, "content": content, "recipient": recipient}
    return {key: {"parent": parent, "message": message}}


def sharegpt(*pairs):
    return {"conversations": [{"from": role, "value": text} for role, text in pairs]}


NAMED = dump({"name": "find", "arguments": ARGS})
CURRENT = {"gen_ai.input.messages": dump(PARTS[:3]), "gen_ai.output.messages": dump(PARTS[3:])}
EVENTS = [(f"gen_ai.{m['role']}.message", m) for m in CHAT] + [
    ("gen_ai.choice", {"message": {"content": ANSWER}})
]
GENERATION = {"id": "g", "traceId": "t", "type": "GENERATION", "startTime": "2025"}
GEMINI_CLI = [
    {"id": "1", "type": "user", "content": ASK},
    {"id": "2", "type": "info", "content": "Signed in."},
    {
        "id": "3",
        "type": "gemini",
        "content": "",
        "toolCalls": [{"id": "c", "name": "find", "args": ARGS, "result": [RESPONSE_PART]}],
    },
    {"id": "4", "type": "gemini", "content": ANSWER},
]

SAMPLES = {
    "OpenAI chat/bare": [WHOLE],
    "OpenAI chat/a message a line": WHOLE,
    "OpenAI chat/fine-tuning": [{"messages": WHOLE}],
    "OpenAI chat/wrapped": [[{"reward": 1, "traj": WHOLE}]],
    "OpenAI chat/under any key": [{"exported": "today", "threads": [{"messages": WHOLE}]}],
    "OpenAI chat/keyed by id": [{"chat-1": WHOLE}],
    "OpenAI chat/request log": [{"request": {"messages": CHAT}, "response": completion(ANSWER)}],
    "OpenAI chat/bodies as text": [
        {
            "request": {"body": dump({"messages": CHAT})},
            "response": {"body": dump(completion(ANSWER))},
        }
    ],
    "OpenAI chat/streamed": [{"request": {"messages": CHAT}, "response": CHUNKS}],
    "OpenAI chat/reply as text": [{"messages": CHAT, "response": ANSWER}],
    "OpenAI chat/legacy functions": [
        [
            user(ASK),
            {"role": "assistant", "function_call": {"name": "find", "arguments": dump(ARGS)}},
            {"role": "function", "name": "find", "content": FOUND},
            assistant(ANSWER),
        ]
    ],
    "OpenAI chat/LangChain": [[{"type": kind.lower(), "data": k} for kind, k in LANGCHAIN]],
    "OpenAI chat/AI SDK": [[*AI_SDK, assistant(ANSWER)]],
    "OpenAI chat/Bedrock": [
        {
            "input": {"inputBodyJson": {"messages": CONVERSE}},
            "output": {"outputBodyJson": {"output": {"message": assistant([{"text": ANSWER}])}}},
        }
    ],
    "OpenAI Responses/request": [{"model": "m", "input": ITEMS}],
    "OpenAI Responses/chained": [
        {"request": {"model": "m", "input": ASK}, "response": {"id": "r1", "output": ITEMS[1:3]}},
        {
            "request": {"input": ITEMS[3:4], "previous_response_id": "r1"},
            "response": {"id": "r2", "output": ITEMS[4:]},
        },
    ],
    "Anthropic/request": [{"system": [{"type": "text", "text": "Be kind."}], "messages": BLOCKS}],
    "Anthropic/request log": [{"request": {"messages": BLOCKS[:3]}, "response": BLOCKS[3]}],
    "Gemini/request log": [
        {
            "request": {"contents": CONTENTS[:3]},
            "response": {"candidates": [{"content": CONTENTS[3]}]},
        }
    ],
    "Google ADK/session": [
        {
            "events": [
                {"author": "user", "content": CONTENTS[0]},
                *({"author": "finder", "content": content} for content in CONTENTS[1:3]),
                {"author": "finder", "partial": True, "content": {"parts": [{"text": "It is"}]}},
                {"author": "finder", "content": CONTENTS[3]},
            ]
        }
    ],
    "ShareGPT/LLaMA-Factory": [
        sharegpt(("human", ASK), ("function_call", NAMED), ("observation", FOUND), ("gpt", ANSWER))
    ],
    "ShareGPT/Hermes": [
        sharegpt(
            ("human", ASK),
            ("gpt", f"<tool_call>\n{NAMED}\n</tool_call>"),
            ("tool", f"<tool_response>\n{FOUND}\n</tool_response>"),
            ("gpt", ANSWER),
        )
    ],
    "Claude Code/session": [
        {"type": m["role"], "uuid": f"u{i}", "parentUuid": f"u{i - 1}" if i else None, "message": m}
        for i, m in enumerate(BLOCKS)
    ],
    "Claude Code/stream-json": [
        {"type": "system", "subtype": "init"},
        *({"type": m["role"], "parent_tool_use_id": None, "message": m} for m in BLOCKS),
    ],
    "Codex/rollout": [
        {"type": "session_meta", "payload": {"base_instructions": {"text": "Be kind."}}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": ASK}},
        *({"type": "response_item", "payload": item} for item in ITEMS),
    ],
    "Gemini CLI/document": [{"sessionId": "s", "projectHash": "p", "messages": GEMINI_CLI}],
    "Gemini CLI/lines": [
        {"sessionId": "s", "projectHash": "p"},
        *GEMINI_CLI[:3],
        {**GEMINI_CLI[3], "content": "It"},
        GEMINI_CLI[3],
        {"id": "5", "type": "user", "content": "Never mind."},
        {"$rewindTo": "5"},
    ],
    "OpenHands/events": [
        [
            {"id": 0, "source": "user", "action": "message", "args": {"content": ASK}},
            {"id": 1, "source": "agent", "action": "find", "args": ARGS},
            {"source": "agent", "observation": "find", "cause": 1, "content": FOUND, "extras": {}},
            {"id": 3, "source": "agent", "action": "message", "args": {"content": ANSWER}},
        ]
    ],
    "ChatGPT export/tree": [
        {
            "current_node": "4",
            "mapping": node("1", None, "user", ASK)
            | node("2", "1", "assistant", dump(ARGS), "find")
            | node("3", "2", "tool", FOUND)
            | node("4", "3", "assistant", ANSWER)
            | node("5", "3", "assistant", "A reply that was regenerated."),
        }
    ],
    "Langfuse/observations": [
        {**GENERATION, "input": dump(CHAT), "output": dump(ANSWER)},
        {**GENERATION, "input": CHAT[:1], "output": CHAT[1]},
    ],
    "Langfuse/trace": [
        {
            "id": "t",
            "timestamp": "2025",
            "projectId": "p",
            "input": dump(dump({"messages": CHAT[:1]})),
            "output": {"messages": WHOLE},
        }
    ],
    "LangSmith/run": [
        {
            "run_type": "llm",
            "inputs": {"messages": [DUMPED[:3]]},
            "outputs": {"generations": [[{"text": ANSWER, "message": DUMPED[3]}]]},
        }
    ],
    "OpenTelemetry/flat": [span(CURRENT)],
    "OpenTelemetry/OTLP": [otlp(CURRENT)],
    "OpenTelemetry/Jaeger": [
        {"data": [{"spans": [{"tags": [{"key": k, "value": v} for k, v in CURRENT.items()]}]}]}
    ],
    "OpenTelemetry/indexed": [
        span(flattened("gen_ai.prompt", CHAT) | {"gen_ai.completion.0.content": ANSWER})
    ],
    "OpenTelemetry/span events": [
        span({}, events=[{"name": n, "attributes": b} for n, b in EVENTS])
    ],
    "OpenTelemetry/log records": [span({"event.name": n}, body=b) for n, b in EVENTS],
    "OpenTelemetry/OpenInference": [
        span(
            flattened("llm.input_messages", [openinference(m) for m in CHAT])
            | flattened("llm.output_messages", [openinference(WHOLE[3])])
        )
    ],
    "OpenTelemetry/AI SDK": [
        span({"ai.prompt.messages": dump(AI_SDK), "ai.response.text": ANSWER})
    ],
    "OpenTelemetry/ADK": [
        span(
            {
                "gcp.vertex.agent.llm_request": dump({"contents": CONTENTS[:3]}),
                "gcp.vertex.agent.llm_response": dump({"content": CONTENTS[3]}),
            }
        )
    ],
}


def pydantic_ai(kind, part_kind, **part):
    return {"kind": kind, "parts": [{"part_kind": part_kind, **part}]}


def llamaindex(role, block, **more):
    return {"role": role, "additional_kwargs": more, "blocks": [block]}


def autogen(kind, source, content):
    return {"type": kind, "source": source, "content": content}


def webui(key, parent, message):
    return {key: {"id": key, "parentId": parent, "childrenIds": [], **message}}


def librechat(key, parent, by_user, **more):
    return {"messageId": key, "parentMessageId": parent, "isCreatedByUser": by_user, **more}


def text_block(text, key="type", kind="text"):
    return {key: kind, "text": text}


UI_QUESTION = {"role": "user", "parts": [text_block(ASK)]}
INVOKED = {"state": "result", "toolCallId": "c", "toolName": "find", "args": ARGS, "result": FOUND}
AUTOGEN_CALL = [{"id": "c", "name": "find", "arguments": dump(ARGS)}]
AUTOGEN_RESULT = [{"call_id": "c", "name": "find", "content": FOUND, "is_error": False}]
AUTOGEN_AGENT = [
    autogen("UserMessage", "user", ASK),
    autogen("AssistantMessage", "finder", AUTOGEN_CALL),
    {"type": "FunctionExecutionResultMessage", "content": AUTOGEN_RESULT},
    autogen("AssistantMessage", "finder", ANSWER),
]
AUTOGEN_THREAD = [
    autogen("TextMessage", "user", ASK),
    autogen("ToolCallRequestEvent", "finder", AUTOGEN_CALL),
    autogen("ToolCallExecutionEvent", "finder", AUTOGEN_RESULT),
    autogen("TextMessage", "finder", ANSWER),
]
DETAILS = (
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Hm.\n</details>\n'
    f'<details type="tool_calls" done="true" id="c" name="find"'
    f' arguments="{escape(dump(dump(ARGS)))}"'
    f' result="{escape(dump(FOUND))}">\n<summary>Tool Executed</summary>\n</details>\n{ANSWER}'
)
LIBRECHAT_REPLY = [
    {"type": "think", "think": "Hm."},
    {"type": "tool_call", "tool_call": {"id": "c", "name": "find", "args": ARGS, "output": FOUND}},
    text_block(ANSWER),
]
HAYSTACK_CALL = {"tool_name": "find", "arguments": ARGS, "id": "c"}
KERNEL = [
    ("user", {"$type": "TextContent", "Text": ASK}),
    (
        "assistant",
        {"$type": "FunctionCallContent", "Id": "c", "FunctionName": "find", "Arguments": ARGS},
    ),
    ("tool", {"$type": "FunctionResultContent", "CallId": "c", "Result": FOUND}),
    ("assistant", {"$type": "TextContent", "Text": ANSWER}),
]

SAMPLES |= {
    "AI SDK/5": [[UI_QUESTION, {"role": "assistant", "parts": UI_PARTS}]],
    "AI SDK/5, a failed tool": [
        UI_QUESTION,
        {
            "role": "assistant",
            "parts": [
                {"type": "tool-find", "toolCallId": "c", "input": ARGS, "errorText": FOUND},
                text_block(ANSWER),
            ],
        },
    ],
    "AI SDK/4": [
        [
            UI_QUESTION,
            assistant(ANSWER)
            | {
                "parts": [
                    {"type": "tool-invocation", "toolInvocation": INVOKED},
                    text_block(ANSWER),
                ]
            },
        ]
    ],
    "AI SDK/3": [{"messages": [user(ASK), assistant(ANSWER) | {"toolInvocations": [INVOKED]}]}],
    "Pydantic AI/messages": [
        pydantic_ai("request", "system-prompt", content="Be kind."),
        pydantic_ai("request", "user-prompt", content=[ASK]),
        pydantic_ai("response", "tool-call", tool_name="find", args=ARGS, tool_call_id="c"),
        pydantic_ai("request", "retry-prompt", tool_name="find", content=FOUND, tool_call_id="c"),
        pydantic_ai("response", "text", content=ANSWER),
    ],
    "LlamaIndex/chat store": [
        {
            "store": {
                "k": [
                    llamaindex("user", text_block(ASK, "block_type")),
                    llamaindex(
                        "assistant",
                        {"block_type": "tool_call", "tool_call_id": "c"}
                        | {"tool_name": "find", "tool_kwargs": ARGS},
                    ),
                    llamaindex("tool", text_block(FOUND, "block_type"), tool_call_id="c"),
                    llamaindex("assistant", text_block(ANSWER, "block_type")),
                ]
            }
        }
    ],
    "AutoGen/agent": [{"llm_context": {"messages": AUTOGEN_AGENT}}],
    "AutoGen/team": [
        {
            "agent_states": {
                "finder": {"agent_state": {"llm_context": {"messages": AUTOGEN_AGENT}}},
                "manager": {"message_thread": AUTOGEN_THREAD},
            }
        }
    ],
    "Open WebUI/details": [
        {
            "chat": {
                "history": {
                    "currentId": "2",
                    "messages": webui("1", None, user(ASK))
                    | webui("2", "1", assistant(DETAILS))
                    | webui("3", "1", assistant("A reply that was not chosen.")),
                }
            }
        }
    ],
    "LibreChat/tree": [
        {
            "messagesTree": [
                librechat("0", "root", True, text="A prompt that was edited."),
                librechat("1", "root", True, text=ASK)
                | {"children": [librechat("2", "1", False, text="", content=LIBRECHAT_REPLY)]},
            ]
        }
    ],
    "Anthropic/Claude export": [
        {
            "chat_messages": [
                {"sender": "human", "text": ASK, "content": []},
                {
                    "sender": "assistant",
                    "text": ANSWER,
                    "content": [*BLOCKS[1]["content"], *BLOCKS[2]["content"], text_block(ANSWER)],
                },
            ]
        }
    ],
    "OpenAI chat/SearchableText": [
        user([{"text": ASK}]),
        assistant([{"tool_call": HAYSTACK_CALL}]),
        {
            "role": "tool",
            "content": [{"tool_call_result": {"result": FOUND, "origin": HAYSTACK_CALL}}],
        },
        assistant([{"text": ANSWER}]),
    ],
    "OpenAI chat/Semantic Kernel": [
        [{"Role": {"Label": role}, "Items": [item]} for role, item in KERNEL]
    ],
    "OpenAI chat/Agent Framework": [
        {"role": "user", "contents": [text_block(ASK)]},
        {"role": "assistant", "contents": [ITEMS[2]]},
        {
            "role": "tool",
            "contents": [{"type": "function_result", "call_id": "c", "result": FOUND}],
        },
        {"role": "assistant", "contents": [text_block(ANSWER)]},
    ],
    "OpenAI chat/Mastra": [
        user({"format": 2, "parts": [text_block(ASK)]}),
        assistant(
            {"parts": [{"type": "tool-invocation", "toolInvocation": INVOKED}, text_block(ANSWER)]}
        ),
    ],
    "OpenAI chat/LangGraph state": [
        {"values": {"messages": [{"type": kind.lower(), **k} for kind, k in LANGCHAIN]}}
    ],
    "OpenAI chat/newest first": [
        {"data": [{**m, "created_at": 1_900_000_000 - n} for n, m in enumerate(WHOLE[::-1])]}
    ],
    "Rows/messages as text": [
        {"session_id": "s", "message": dump({"type": kind.lower(), "data": k})}
        for kind, k in LANGCHAIN
    ],
    "Rows/Responses items as text": [{"session_id": "s", "message_data": dump(i)} for i in ITEMS],
}

LONGMEMEVAL = {
    "question_id": "q1",
    "question": "Where do I live?",
    "question_date": "2023/06/01",
    "answer": "Oslo",
    "haystack_dates": ["2023/05/02", "2023/05/01"],
    "haystack_session_ids": ["late", "early"],
    "answer_session_ids": ["late"],
    "haystack_sessions": [
        [user("I moved to Oslo.", has_answer=True), assistant("Nice.")],
        [user(""), user("Hello."), assistant("Hi.")],
    ],
}
LOCOMO = {
    "sample_id": "conv-1",
    "conversation": {
        "speaker_a": "A",
        "speaker_b": "B",
        "session_10_date_time": "9 May",
        "session_10": [
            {"speaker": "A", "dia_id": "D10:1", "text": "I ran.", "blip_caption": "a map"}
        ],
        "session_2_date_time": "1 May",
        "session_2": [
            {"speaker": "A", "dia_id": "D2:1", "text": "Hi."},
            {"speaker": "B", "dia_id": "D2:2", "text": "I paint."},
        ],
    },
    "qa": [
        {"question": "When?", "answer": 2022, "evidence": ["D2:02; D10:1"], "category": 2},
        {"question": "What?", "adversarial_answer": "Art", "evidence": ["D2:2"], "category": 5},
        {"question": "Why?", "answer": "Fun", "evidence": [], "category": 3},
    ],
}
