"""A small synthetic assistant that speaks the driver's protocol, with the standard library alone.

Tests copy it into a repository and change its behaviour by appending code before `main()`.
"""

import http.client
import json
import os
import sys

SYSTEM = "You are the assistant of a furniture shop. Be brief, and never promise a refund."
MODEL = "gpt-4o-mini"
TOOLS = []
OPTIONS = {}
histories = {}


def post(path, body):
    connection = http.client.HTTPConnection(os.environ["CONTEXT_ROT_GATEWAY"].split("//")[1])
    connection.request("POST", f"/v1/{path}", json.dumps(body))
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    if response.status != 200:
        raise RuntimeError(f"HTTP {response.status}")
    return text


def complete(messages, **options):
    text = post("chat/completions", {"model": MODEL, "messages": messages, **options})
    if not options.get("stream"):
        return json.loads(text)["choices"][0]["message"]
    chunks = [json.loads(line[6:]) for line in text.splitlines() if line.startswith("data: {")]
    deltas = [chunk["choices"][0]["delta"] for chunk in chunks]
    return {"role": "assistant", "content": "".join(d.get("content", "") for d in deltas)}


def said(role, content):
    return {"role": role, "content": content}


def ask(instructions, text, **options):
    return complete([said("system", instructions), said("user", text)], **options)["content"]


def tool(name, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def structured(**properties):
    schema = {"name": "result", "schema": {"type": "object", "properties": properties}}
    return {"response_format": {"type": "json_schema", "json_schema": schema}}


def history_of(turn):
    return histories.setdefault(turn["session"], [])


def prepare(turn, history):
    """Runs before the main call. What it returns is a refusal."""


def request(turn, history):
    return [said("system", SYSTEM), *history]


def run_tool(turn, name, arguments):
    return "Done."


def finish(turn, history, text):
    return text


def reply(turn):
    history = history_of(turn)
    history.append(said("user", turn["text"]))
    if refusal := prepare(turn, history):
        return refusal
    while True:
        message = complete(request(turn, history), **OPTIONS, **({"tools": TOOLS} if TOOLS else {}))
        history.append(message)
        if not message.get("tool_calls"):
            return finish(turn, history, message["content"])
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            history.append(
                {**said("tool", run_tool(turn, name, arguments)), "tool_call_id": call["id"]}
            )


def main():
    for turn in map(json.loads, sys.stdin):
        try:
            answer = {"text": reply(turn)}
        except Exception as error:
            answer = {"error": repr(error)}
        print(json.dumps({"session": turn["session"], **answer}), flush=True)
