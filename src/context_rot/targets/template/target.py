"""The `Target` for a prompt template: it builds the requests for a history and its questions."""

import posixpath
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from typing import Any

from context_rot.cases.model import Slot
from context_rot.config.model import Model
from context_rot.config.setup import HistoryPolicy, PromptSource, Setup
from context_rot.core.chat import Message, Reply, Request
from context_rot.core.errors import InputError
from context_rot.core.golden import Probe, Session
from context_rot.core.hashing import digest
from context_rot.core.tokens import Tokenizer
from context_rot.files.tree import RecordingTree, Tree
from context_rot.targets.target import Conversation, Respond
from context_rot.targets.template.compaction import (
    INSTRUCTIONS,
    Compacted,
    compact,
    summary_request,
)
from context_rot.targets.template.conversation import TemplateConversation
from context_rot.targets.template.prompts import Prompt, history_hook, load_prompt
from context_rot.targets.template.retrieval import Index
from context_rot.targets.template.tools import infer_tools, load_tools
from context_rot.targets.template.trimming import drop_tool_results, keep_last

Ask = Callable[[Model, Request], Awaitable[Reply]]

_INCLUDE = re.compile(r"\{%[-+]?\s*(include|import|from|extends)\b")


class TemplateTarget:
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
        self.tools = load_tools(self._tree, setup.tools) if setup.tools else None

    def _load(self, source: PromptSource, bind: Mapping[str, str]) -> Prompt:
        if source.path and not self._tree.exists(source.path):
            raise InputError(
                source.where,
                f"there is no file `{source.path}`",
                "Give a prompt as a path relative to the config.",
            )
        return load_prompt(self._tree, source, bind)

    @property
    def model(self) -> Model:
        return self.setup.model

    @property
    def trims(self) -> bool:
        """Whether a request may lack some of its history."""
        return self.setup.history != HistoryPolicy() or "history" in self.prompt.places

    @property
    def fingerprint(self) -> str | None:
        """What a hook or an include reads is known only once it has run."""
        includes = any(_INCLUDE.search(text) for text in self._tree.sources.values())
        return None if self.setup.runs_python or includes else self.digest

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

    def wording(self, session: Session) -> str:
        """What the prompt and the reminder say in `session`, with no history."""
        variables = {**self.setup.vars, **session.vars}
        variables |= session.probes[0].vars if session.probes else {}
        try:
            messages = self.prompt.render((), Message("user", "?"), variables)
            reminder = self._reminder.text(variables) if self._reminder else ""
        except InputError:
            # The first real request reports it, as a fault of the case that it belongs to.
            return "\n".join(self._tree.sources.values())
        return "\n".join([*(message.text for message in messages), reminder])

    def open(self, slot: Slot, respond: Respond) -> AbstractAsyncContextManager[Conversation]:
        return nullcontext(TemplateConversation(self, slot, respond))

    def requests(
        self,
        slot: Slot,
        history: Sequence[Message],
        compacted: Sequence[Message],
        probes: Sequence[Probe],
    ) -> list[Request]:
        """One for each probe. `compacted` is what `compact` made of `history`."""
        tools = (
            infer_tools(slot.session, history, slot.probes) if self.tools is None else self.tools
        )
        variables = {**self.setup.vars, **slot.session.vars}
        retrieve = self.setup.history.retrieve
        index = Index(compacted) if retrieve else None
        requests = []
        for probe in probes:
            kept, question = compacted, probe.question
            if index and retrieve:
                kept, question = index.retrieve(question, retrieve)
            messages = self._messages(kept, question, {**variables, **probe.vars})
            requests.append(Request(messages, tools))
        shared = _shared_prefix(requests)
        return [replace(request, shared=shared) for request in requests]

    async def compact(self, slot: Slot, history: Sequence[Message], ask: Ask) -> Compacted:
        """Apply the steps of the history policy that do not depend on the question."""
        if (kept := self.setup.history.drop_tool_results) is not None:
            history = drop_tool_results(history, kept)
        policy = self.setup.history.summarize
        if policy is None:
            return Compacted(history)
        variables = {**self.setup.vars, **slot.session.vars}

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
