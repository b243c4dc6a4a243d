"""The libraries through which applications call models, by package name and by import."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal

Language = Literal["python", "javascript"]
_SEPARATORS = {"python": ".", "javascript": "/"}


@dataclass(frozen=True)
class Sdk:
    """A vendor's client or a framework. `packages` and `modules` are globs."""

    name: str
    language: Language
    packages: tuple[str, ...]
    modules: tuple[str, ...]


def _python(name: str, packages: str, modules: str = "") -> Sdk:
    imported = modules or packages.replace("-", "_")
    return Sdk(name, "python", tuple(packages.split()), tuple(imported.split()))


def _javascript(name: str, packages: str) -> Sdk:
    return Sdk(name, "javascript", tuple(packages.split()), tuple(packages.split()))


# Frameworks come before the clients that they depend on.
SDKS = (
    _python("LangGraph", "langgraph langgraph-*", "langgraph"),
    _python("the OpenAI Agents SDK", "openai-agents", "agents"),
    _python("Pydantic AI", "pydantic-ai pydantic-ai-slim", "pydantic_ai"),
    _python("CrewAI", "crewai"),
    _python("AutoGen", "autogen autogen-* pyautogen ag2", "autogen autogen_*"),
    _python("Microsoft Agent Framework", "agent-framework agent-framework-*"),
    _python("Semantic Kernel", "semantic-kernel"),
    _python("Google ADK", "google-adk", "google.adk"),
    _python("the Claude Agent SDK", "claude-agent-sdk"),
    _python("Strands Agents", "strands-agents", "strands"),
    _python("LlamaIndex", "llama-index llama-index-*", "llama_index"),
    _python("Haystack", "haystack-ai", "haystack"),
    _python("Agno", "agno"),
    _python("smolagents", "smolagents"),
    _python("DSPy", "dspy dspy-ai", "dspy"),
    _python("Genkit", "genkit genkit-*", "genkit"),
    _python("LangChain", "langchain langchain-*"),
    _python("Mem0", "mem0ai", "mem0"),
    _python("Instructor", "instructor"),
    _python("LiteLLM", "litellm"),
    _python("the OpenAI SDK", "openai"),
    _python("the Anthropic SDK", "anthropic"),
    _python(
        "the Google Gen AI SDK",
        "google-genai google-generativeai",
        "google.genai google.generativeai vertexai",
    ),
    _python("the Azure AI SDK", "azure-ai-inference", "azure.ai.inference"),
    _python("the Mistral SDK", "mistralai"),
    _python("the Cohere SDK", "cohere"),
    _python("the Groq SDK", "groq"),
    _python("the Ollama SDK", "ollama"),
    _javascript("LangGraph", "@langchain/langgraph @langchain/langgraph-*"),
    _javascript("the OpenAI Agents SDK", "@openai/agents @openai/agents-*"),
    _javascript("Mastra", "mastra @mastra/*"),
    _javascript("Genkit", "genkit @genkit-ai/*"),
    _javascript("the Claude Agent SDK", "@anthropic-ai/claude-agent-sdk"),
    _javascript("LlamaIndex", "llamaindex @llamaindex/*"),
    _javascript("the Vercel AI SDK", "ai @ai-sdk/* @openrouter/ai-sdk-provider"),
    _javascript("LangChain", "langchain @langchain/*"),
    _javascript("the OpenAI SDK", "openai @azure/openai"),
    _javascript("the Anthropic SDK", "@anthropic-ai/sdk @anthropic-ai/*-sdk"),
    _javascript("the Google Gen AI SDK", "@google/genai @google/generative-ai"),
    _javascript("the Bedrock SDK", "@aws-sdk/client-bedrock-runtime"),
    _javascript("the Mistral SDK", "@mistralai/mistralai"),
    _javascript("the Cohere SDK", "cohere-ai"),
    _javascript("the Groq SDK", "groq-sdk"),
    _javascript("the Ollama SDK", "ollama"),
)


def sdk_of_package(language: Language, package: str) -> Sdk | None:
    """The library that a manifest or a lock file means by `package`."""
    name = re.sub(r"[-_.]+", "-", package.lower()) if language == "python" else package
    own = (sdk for sdk in SDKS if sdk.language == language)
    return next((sdk for sdk in own if any(fnmatchcase(name, p) for p in sdk.packages)), None)


def sdk_of_import(language: Language, module: str) -> Sdk | None:
    """The library that holds `module`, such as `google.genai.types` or `ai/rsc`."""
    sdks, pattern = _importable(language)
    found = pattern.match(module + _SEPARATORS[language])
    return sdks[found.lastindex - 1] if found and found.lastindex else None


@cache
def _importable(language: Language) -> tuple[list[Sdk], re.Pattern[str]]:
    """One pattern with a group for each library, since every import of a repository is tried."""
    sdks = [sdk for sdk in SDKS if sdk.language == language]
    groups = ("|".join(map(re.escape, sdk.modules)).replace(r"\*", ".*") for sdk in sdks)
    either = "|".join(f"({group})" for group in groups)
    return sdks, re.compile(f"(?:{either}){re.escape(_SEPARATORS[language])}")
