"""Simulated vendors on loopback, which enforce each API's rules and play its faults.

    vendor = VENDORS["anthropic"]
    with vendor.serve(lambda asked: "4821") as server:
        config = {"model": vendor.settings(server.url), ...}  # and `vendor.env` for the key

The function is given an `Asked`. It returns a text, a `Said`, or a fault: `vendor.fault(name)`
for a name in `EXPECTED`. A request that the real API would reject never reaches it: that gets a
400, and its reason is kept in `server.rejected`.
"""

from tests.support.vendors.anthropic import Anthropic
from tests.support.vendors.base import EXPECTED, KEY, Asked, Said
from tests.support.vendors.bedrock import Bedrock
from tests.support.vendors.chat import AzureChat, Compatible, OpenAIChat, OpenRouter
from tests.support.vendors.gemini import Gemini
from tests.support.vendors.ollama import Ollama
from tests.support.vendors.responses import AzureResponses, OpenAIResponses

__all__ = ["EXPECTED", "KEY", "VENDORS", "Asked", "Said"]

VENDORS = {
    "openai-compatible": Compatible(),
    "openai": OpenAIResponses(),
    "openai-chat": OpenAIChat(),
    "azure": AzureResponses(),
    "azure-chat": AzureChat(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "bedrock": Bedrock(),
    "openrouter": OpenRouter(),
    "ollama": Ollama(),
}
