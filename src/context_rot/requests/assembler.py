"""A setup, loaded: it turns a history and its questions into requests."""

import posixpath
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from context_rot.cases.model import Slot
from context_rot.config.golden import load_tools
from context_rot.core.chat import Message, Reply, Request
from context_rot.core.errors import InputError
from context_rot.core.golden import Probe
from context_rot.core.hashing import digest
from context_rot.core.settings import HistoryPolicy, Model, PromptSource, Setup
from context_rot.core.tokens import Tokenizer
from context_rot.files.tree import RecordingTree, Tree
from context_rot.prompts import Prompt, history_hook, load_prompt
from context_rot.requests.compaction import INSTRUCTIONS, Compacted, compact, summary_request
from context_rot.requests.retrieval import Index
from context_rot.requests.tools import infer_tools
from context_rot.requests.trimming import drop_tool_results, keep_last

Ask = Callable[[Model, Request], Awaitable[Reply]]

_INCLUDE = re.compile(r"\{%[-+]?\s*(include|import|from|extends)\b")


@dataclass(frozen=True)
class Assembly:
    requests: tuple[Request, ...]
    """One for each probe."""
    compacted: Compacted


class Assembler:
    def __init__(self, setup: Setup, tree: Tree, tokenizer: Tokenizer) -> None:
        self.setup = setup
        self.tokenizer = tokenizer
        self._tree = RecordingTree(tree)
        policy = setup.history
        self.prompt = self._load(setup.prompt, setup.bind)
        self._reminder = setup.reminder and self._load(setup.reminder, {})
        compaction = policy.summarize and policy.summarize.prompt
        self._compaction = compaction and self._load(compaction, {})
        self._hook = policy.python and history_hook(self._tree, policy.python)
        self._tools = load_tools(self._tree, setup.tools) if setup.tools else None

    def _load(self, source: PromptSource, bind: Mapping[str, str]) -> Prompt:
        if source.path and not self._tree.exists(source.path):
            raise InputError(
                source.where,
                f"there is no file `{source.path}`",
                "Give a prompt as a path relative to the config.",
            )
        return load_prompt(self._tree, source, bind)

    @property
    def trims(self) -> bool:
        """Whether a request may lack some of its history."""
        return self.setup.history != HistoryPolicy() or "history" in self.prompt.places

    @property
    def is_static(self) -> bool:
        """Whether `sources` is complete before any request is made."""
        return not self.setup.runs_python and not any(
            _INCLUDE.search(text) for text in self._tree.sources.values()
        )

    @property
    def sources(self) -> dict[str, str]:
        """The files read so far, by their path from the config. A hook's are known once it ran."""
        folder = f"/{self.setup.prompt.folder}"
        read = sorted(self._tree.sources.items())
        return {posixpath.relpath(f"/{path}", folder): text for path, text in read}

    @property
    def digest(self) -> str:
        """Identifies the setup, as far as `sources` does."""
        settings = {key: value for key, value in self.setup.written.items() if key != "model"}
        return digest(self.setup.model.digest, settings, self.sources)

    async def assemble(
        self, slot: Slot, history: Sequence[Message], probes: Sequence[Probe], ask: Ask
    ) -> Assembly:
        """`ask` is only for the summariser."""
        policy = self.setup.history
        tools = (
            infer_tools(slot.session, history, slot.probes) if self._tools is None else self._tools
        )
        variables = {**self.setup.vars, **slot.session.vars}
        if policy.drop_tool_results is not None:
            history = drop_tool_results(history, policy.drop_tool_results)
        compacted = await self._compact(history, variables, ask)
        index = Index(compacted.history) if policy.retrieve else None
        requests = []
        for probe in probes:
            kept, question = compacted.history, probe.question
            if index and policy.retrieve:
                kept, question = index.retrieve(question, policy.retrieve)
            messages = self._messages(kept, question, {**variables, **probe.vars})
            requests.append(Request(messages, tools))
        shared = _shared_prefix(requests)
        return Assembly(tuple(replace(request, shared=shared) for request in requests), compacted)

    async def _compact(
        self, history: Sequence[Message], variables: Mapping[str, Any], ask: Ask
    ) -> Compacted:
        policy = self.setup.history.summarize
        if policy is None:
            return Compacted(history)

        async def summarise(older: Sequence[Message]) -> Reply:
            prompt = self._compaction
            if prompt and "history" in prompt.places:
                request = Request((Message("user", prompt.text({**variables, "history": older})),))
            else:
                request = summary_request(prompt.text(variables) if prompt else INSTRUCTIONS, older)
            return await ask(policy.model or self.setup.model, request)

        return await compact(history, policy, self.tokenizer, summarise)

    def _messages(
        self, history: Sequence[Message], question: Message, variables: Mapping[str, Any]
    ) -> tuple[Message, ...]:
        if limit := self.setup.history.keep_last:
            history = keep_last(history, limit, self.tokenizer)
        if self._hook:
            history = self._hook(history, question)
        messages = self.prompt.render(history, question, variables)
        if not self._reminder:
            return messages
        last = next(n for n in reversed(range(len(messages))) if messages[n].role == "user")
        reminder = Message("system", self._reminder.text(variables))
        return (*messages[:last], reminder, *messages[last:])


def _shared_prefix(requests: Sequence[Request]) -> int:
    """Nothing for a lone request: writing a vendor's cache costs extra."""
    if len(requests) < 2:
        return 0
    first, *others = (request.messages for request in requests)
    shared = len(first) - 1
    for other in others:
        pairs = enumerate(zip(first[:shared], other, strict=False))
        shared = next(
            (n for n, (a, b) in pairs if a is not b and a != b), min(shared, len(other) - 1)
        )
    return shared
