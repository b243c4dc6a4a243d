"""Checks a request body against the vendor's own SDK. Ollama's is not installed."""

from functools import cache

import jsonschema


def validate(vendor, body):
    """Raises if the SDK of the vendor's format would not produce `body`."""
    if vendor.format == "gemini":
        _validate_gemini(body)
    elif vendor.format == "bedrock":
        _validate_bedrock(body)
    elif vendor.format != "ollama":
        if vendor.provider == "openrouter":
            body = _without(body, ("plugins", "cache_control"))
        _validator(vendor.format).validate(body)


def _without(value, names):
    if isinstance(value, dict):
        return {key: _without(inner, names) for key, inner in value.items() if key not in names}
    return [_without(inner, names) for inner in value] if isinstance(value, list) else value


@cache
def _validator(kind):
    from pydantic import TypeAdapter

    if kind == "chat":
        from openai.types.chat import completion_create_params as module

        params = module.CompletionCreateParamsNonStreaming
    elif kind == "responses":
        from openai.types.responses import response_create_params as module

        params = module.ResponseCreateParamsNonStreaming
    else:
        from anthropic.types import message_create_params as module

        params = module.MessageCreateParamsNonStreaming
    schema = TypeAdapter(params).json_schema()
    # The SDKs' types let unknown keys by, and the servers do not.
    for shape in (schema, *schema["$defs"].values()):
        if "properties" in shape:
            shape["additionalProperties"] = False
    return jsonschema.Draft202012Validator(schema)


def _validate_gemini(body):
    from google.genai import types

    kinds = {
        "contents": types.Content,
        "systemInstruction": types.Content,
        "tools": types.Tool,
        "generationConfig": types.GenerationConfig,
        "safetySettings": types.SafetySetting,
    }
    for name, value in body.items():
        for item in value if isinstance(value, list) else [value]:
            kinds[name].model_validate(item)


def _validate_bedrock(body):
    from botocore.validate import validate_parameters

    validate_parameters({"modelId": "m", **body}, _converse())


@cache
def _converse():
    from botocore.loaders import Loader
    from botocore.model import ServiceModel

    service = ServiceModel(Loader().load_service_model("bedrock-runtime", "service-2"))
    return service.operation_model("Converse").input_shape
