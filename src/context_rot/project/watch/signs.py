"""The signs in a file that it takes part in calling a model."""

import re
from collections.abc import Iterable, Iterator

from context_rot.core.sdks import Sdk, sdk_of_import

PYTHON = (".py",)
_COMPONENTS = (".jsx", ".tsx", ".vue", ".svelte", ".astro")
JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", *_COMPONENTS)
SCRIPTS = PYTHON + JAVASCRIPT
CODE = (
    *SCRIPTS,
    *(".go", ".java", ".kt", ".scala", ".cs", ".fs", ".rb", ".php", ".rs", ".swift", ".dart"),
    *(".ex", ".exs", ".cpp", ".lua"),
)
TEXT = (
    *(".txt", ".md", ".j2", ".jinja", ".jinja2", ".prompt", ".prompty"),
    *(".hbs", ".mustache", ".st"),
)
LARGEST_SOURCE = 500_000

MODEL_LIBRARY = re.compile(
    r"openai|anthropic|langchain|langgraph|semantic.?kernel|\bgenai\b|generative.?ai|genkit|ollama"
    r"|bedrock.?runtime|vertex.?ai|spring(?:framework)?[.-]ai\b|Extensions\.AI\b|Agents\.AI\b"
    r"|ruby_?llm|\brig(?:-core|::)|prism-php|tiktoken|cloudwego/eino"
    r"|\bcohere\b|mistral|groq|openrouter|deepseek",
    re.I,
)
"""For the languages that `core.sdks` does not list."""

MODEL_NAME = re.compile(
    r"(?<![a-z0-9_-])(?:(?:chat)?gpt-(?:\d|oss)|claude-(?:\d|opus|sonnet|haiku|[a-z]+-\d)"
    r"|gemini-(?:\d|pro|flash)|o[1-9]-(?:mini|pro|preview)|(?<=[\"'])(?-i:o[134])(?=[\"'])"
    r"|(?:meta-)?(?:llama|gemma|qwen|phi|grok|glm)-?\d|deepseek-(?:chat|reasoner|[rv]\d)|kimi-k\d"
    r"|(?:mistral|mixtral|ministral|codestral|magistral)-(?:\d|large|medium|small|latest|nemo)"
    r"|command-[ra]\b(?=[\"'-])|amazon\.nova-|text-embedding-)(?:[\w.:-]*\w)?",
    re.I,
)
_VENDOR = re.compile(r"(?:llm|chat|openai|anthropic|claude|gemini|gpt|ollama|bedrock|(?<![a-z])ai)")
MODEL_SETTING = re.compile(
    rf"{_VENDOR.pattern}[\w.-]{{0,20}}?(?:model|deployment)(?:[_.-]?(?:name|id))?$", re.I
)
# Each match of the two patterns above holds one of these, which are found much faster.
_SETTING_WORDS = ("model", "deployment")
_MODEL_WORDS = (
    *_SETTING_WORDS,
    *("gpt-", "claude-", "gemini-", "o1", "o3", "o4", "-mini", "-pr", "llama", "gemma", "qwen"),
    *("phi", "grok", "glm", "deepseek-", "kimi-k", "tral-", "command-", ".nova-", "-embedding-"),
)
_ASSIGNS = re.compile(r"(?:[_.-]?(?:name|id))?[\"']? *[:=]")
_ABOVE = 2_000
PARAMETER = re.compile(
    r"temperature|top[_-]?[pk]$|max[\w-]{0,12}tokens|reasoning|(?:presence|frequency)[_-]?penalty"
    r"|max[_-]?input|(?:^|_)model(?:_?(?:name|id))?$",
    re.I,
)
PROMPT_NAME = re.compile(r"prompt|instruction|persona(?!l)|preamble|(?:^|_)system(?:_?m|$)", re.I)
HISTORY_NAME = re.compile(
    r"(?:trim|truncate|prune|compact|summari[sz]e|build|prepare|max|keep|last)\w{0,20}"
    r"(?:messages|history|turns|context|conversation|memory)(?!_?per)"
    r"|(?:history|context|memory)_?"
    r"(?:window|limit|size|length|tokens|budget)|^(?:trim|compact|tools)$",
    re.I,
)
REQUEST_SETTING = re.compile(
    r"system[_.-]?(?:prompt|message|instruction)|context[_.-]?window|(?:bot|chat)[_.-]?window"
    r"|(?:max|keep|last)[\w-]{0,12}(?:turns(?<!returns)|history)|(?:\b|_|chat)history_?(?:window|turns|tokens|limit)",
    re.I,
)
"""A key that shapes requests in whichever settings file it stands."""
HISTORY = re.compile(r"messages|\.message\.|msgs|history|turns(?<!returns)|conversation", re.I)
CUT = re.compile(
    r"\[-[\w.]+:\]|slice\(-|(?:\b|take)(?:last|limit|take|maxlen)\b\W{1,3}\d"
    r"|(?:len\([\w.]+\)|\.length|\.size\(\)|\.count) *[->]=? *(?:[2-9]|\d\d)",
    re.I,
)
_BUILDS_REQUEST = re.compile(
    rf"{HISTORY.pattern}|\[-|slice\(-|system\b|prompt|instructions|\bdescription *[:=]", re.I
)
_NOT_CODE = re.compile(r'(?s:""".*?""")|"[^"\n]*"|\'[^\'\n]*\'|(?:#|//|^ *\*) .*', re.M)
# What a statement begins with is assigned, or called for its effect, so it feeds nothing.
_LEADING = re.compile(r"^\s*(?:(?:await|const|let|var) )*[\w.]*")
PROSE = re.compile(r"(?<!\w)(?:[^\W\d_]{1,30}[,.:']{0,2} ){4}|[\u3040-\u9fff]{8}")
ROLE = re.compile(r"You are (?:an?|the) ")
INSTRUCTION = re.compile(rf"{ROLE.pattern}|[\"']system[\"']")
NOT_FOR_A_MODEL = re.compile(
    r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:err|error|usage|help|sql|query|warning|html|log|title|label|too)"
    r"[sS]?(?:_|$|(?<=[a-z])(?=[A-Z]))"
)
IMPORT_LINE = re.compile(r"(?:import|from|using|use|require)\b|\} from |\w+,$|\)$")

_ENDPOINT = re.compile(
    r"/chat/completions|api\.openai\.com|api\.anthropic\.com|generativelanguage\.googleapis"
    r"|openrouter\.ai/api|[\"']bedrock-runtime[\"']|/v1/responses"
)
TOOL_DECLARATION = re.compile(
    r"\b(?:parameters|input_schema)[\"']?: *\{\s*[\"']?type[\"']?: *[\"']object"
)
_PYTHON_IMPORT = re.compile(
    r"^[ \t]*(?:from +([\w.]+) +import +(\([^)]{0,4000}\)|.*)|import +(.*))", re.M
)
_JAVASCRIPT_IMPORT = re.compile(
    r"(?:^[ \t]*(?:import|export)\b([\w\s{},*$]{0,2000}?)from *|\b(?:require|import) ?\(? ?)"
    r"[\"'](?:npm:|jsr:)?(@?[^\"'\n]+?)(?:@[\d^~][^\"'/]*)?[\"']",
    re.M,
)
_OTHER_IMPORT = re.compile(
    r"^[ \t]*(?:(?:global |pub )?(?:import|using|use|require|alias|#include)\b.*"
    r"|(?:\w+ )?\"[\w.-]+\.\w+/[\w./-]+\"$)|\b(?:OpenAI|Anthropic|RubyLLM)(?:::|\.)\w",
    re.M,
)
_TYPES_ONLY = re.compile(r"\s*(?:type\b.*|\{(?:\s*type \w+(?: as \w+)?,?)+\s*\}\s*)", re.S)
_CAPITALISED_ONLY = re.compile(r"\s*\{(?:\s*+(?:type )?[A-Z]\w*+(?: as \w+)?,?)+\s*\}\s*")
_BROWSER_SIDE = re.compile(
    r"(?:@ai-sdk|ai)/(?:react|vue|svelte|angular|ui-utils)|@langchain/langgraph-sdk.*"
)


def may_name_a_model(text: str) -> bool:
    """Without parsing the text, so a comment counts too."""
    lowered = text.lower().replace("_", "-")
    for word in _MODEL_WORDS:
        at = lowered.find(word)
        while at >= 0:
            end = at + len(word)
            if word in _SETTING_WORDS:
                # The setting's name may begin in the key or the class above it.
                named = _ASSIGNS.match(lowered, end)
                if named and _VENDOR.search(lowered, max(0, at - _ABOVE), at):
                    return True
            elif MODEL_NAME.search(lowered, max(0, at - 12), end + 16):
                return True
            at = lowered.find(word, end)
    return False


def may_instruct(text: str) -> bool:
    """Whether code may hold a match of `PROMPT_NAME` or `INSTRUCTION`."""
    words = ("prompt", "instruction", "persona", "preamble", "system", "you are ")
    return any(map(text.lower().__contains__, words))


def request_words(text: str) -> Iterator[str]:
    """The names that code uses on the lines where it handles a prompt, a history or a tool."""
    code = _NOT_CODE.sub(lambda found: " ".join(["", *re.findall(r"\{[\w.]+", found[0])]), text)
    # A formatter moves the inner calls of a long statement to lines of their own.
    unwrapped = re.sub(r"(\w\(| =)\n\s*", r"\1 ", code)
    for line in filter(_BUILDS_REQUEST.search, unwrapped.split("\n")):
        if not IMPORT_LINE.match(line.strip()):
            yield from map(
                folded,
                re.findall(
                    r"\b(?!messages?\b|description\b)(?:\w{3,}|[A-Z])\b(?! *[:=] |=)",
                    _LEADING.sub("", line),
                ),
            )


def folded(name: str) -> str:
    """The same for `keep_last`, `KEEP_LAST`, `keep-last` and `KeepLast`, as settings are bound."""
    return re.sub(r"[_-]", "", name.rpartition(".")[2]).lower()


def imports(path: str, text: str) -> Iterator[str]:
    """The modules that a Python or JavaScript file imports for more than their types."""
    if path.endswith(PYTHON):
        for package, members, modules in _PYTHON_IMPORT.findall(text):
            for name in re.findall(r"(?:^\(?|,)\s*([\w.*]+)", members or modules):
                yield f"{package}.{name}" if package else name
    elif path.endswith(JAVASCRIPT):
        for names, module in _JAVASCRIPT_IMPORT.findall(text):
            # The Vercel AI SDK's types are often imported without `type`.
            implied = module == "ai" and _CAPITALISED_ONLY.fullmatch(names) and "Agent" not in names
            if not implied and not _TYPES_ONLY.fullmatch(names):
                yield module


def model_library(path: str, text: str, local: frozenset[str]) -> str | None:
    """The name of a model library that the file uses. `local` names the repository's modules."""
    sdks: Iterable[Sdk | None] = ()
    if path.endswith(PYTHON):
        # `agents` is the OpenAI Agents SDK, and also a common name for a folder.
        own = local & {"agents"} if "Runner" not in text else frozenset()
        modules = (name for name in imports(path, text) if name.partition(".")[0] not in own)
        sdks = (sdk_of_import("python", module) for module in modules)
    elif path.endswith(JAVASCRIPT):
        modules = (name for name in imports(path, text) if not _BROWSER_SIDE.fullmatch(name))
        sdks = (sdk_of_import("javascript", module) for module in modules)
    elif any(map(MODEL_LIBRARY.search, _OTHER_IMPORT.findall(text))):
        return "a model SDK"
    named = next((sdk.name for sdk in sdks if sdk), None)
    return named or ("a model's HTTP API" if _ENDPOINT.search(text) else None)
