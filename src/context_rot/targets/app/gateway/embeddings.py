"""OpenAI's and Gemini's embeddings. Texts that share words get vectors that are close."""

import base64
import math
import re
import struct
import zlib

from context_rot.core.chat import Api, Message, RawRequest, Usage
from context_rot.core.hashing import digest
from context_rot.core.untyped_json import as_list, as_text, dig, storable
from context_rot.targets.app.gateway.gemini import field
from context_rot.targets.app.gateway.wire import HttpError, Json, Received

_DIMENSIONS = {"3-large": 3_072, "gemini-embedding": 3_072, "text-embedding-00": 768}
_DEFAULT_DIMENSIONS = 1_536
_MOST_DIMENSIONS = 16_384
_WORD = re.compile(r"\w+")


def read(api: Api, body: Json, model: str) -> Received:
    if api == "embeddings":
        given = body.get("input")
        one = not isinstance(given, list) or any(isinstance(token, int) for token in given[:1])
        # A list of token ids becomes text whose words are those numbers.
        texts = [as_text(text) for text in ([given] if one else as_list(given))]
    else:
        contents = (as_list(dig(each, "content", "parts")) for each in _gemini_requests(body))
        texts = [" ".join(as_text(dig(part, "text")) for part in parts) for parts in contents]
    messages = tuple(Message("user", storable(text)) for text in texts)
    return Received(RawRequest(api, model, body, digest(body)), messages)


def write(received: Received, usage: Usage) -> Json:
    raw, body = received.raw, dict(received.raw.body)
    asked = body.get("dimensions") or field(_gemini_requests(body)[0], "outputDimensionality")
    usual = next((n for name, n in _DIMENSIONS.items() if name in raw.model), _DEFAULT_DIMENSIONS)
    size = asked or usual
    if not isinstance(size, int) or not 0 < size <= _MOST_DIMENSIONS:
        raise HttpError(400, f"An embedding has 1 to {_MOST_DIMENSIONS} dimensions.")
    vectors = [embed(message.text, size) for message in received.messages]
    if raw.api == "gemini_embed":
        return {"embedding": {"values": vectors[0]}}
    if raw.api == "gemini_batch_embed":
        return {"embeddings": [{"values": vector} for vector in vectors]}
    packed = body.get("encoding_format") == "base64"
    return {
        "object": "list",
        "model": raw.model,
        "data": [
            {"object": "embedding", "index": n, "embedding": _base64(vector) if packed else vector}
            for n, vector in enumerate(vectors)
        ],
        "usage": {"prompt_tokens": usage.input, "total_tokens": usage.input},
    }


def embed(text: str, size: int) -> list[float]:
    """A unit vector. A word weighs by its length, so that `the` and `is` count for little."""
    vector = [0.0] * size
    for word in sorted(set(_WORD.findall(text.lower()))) or ["empty"]:
        vector[zlib.crc32(word.encode()) % size] += min(len(word), 6) ** 2
    length = math.hypot(*vector)
    return [value / length for value in vector]


def _gemini_requests(body: Json) -> list[Json]:
    return as_list(body.get("requests")) or [body]


def _base64(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
