"""Greedy replies of a local model to many prompts at once.

On a CPU, writing a token costs little more for fifty prompts than for one. The prompts are packed
into one sequence as a tree, so a prefix that they share is read once.
"""

import torch
import transformers

from context_rot.core.chat import Reply
from context_rot.models.providers.local.prompt import PromptEncoder

CHUNK = 512


def in_float32(linear):
    """Keeps the weights in bfloat16, to halve the memory. Few CPUs multiply in it quickly."""

    def forward(x):
        # In slices that stay in the processor's cache: a whole matrix takes longer to convert.
        slices = linear.weight.split(CHUNK)
        return torch.cat([torch.nn.functional.linear(x, rows.float()) for rows in slices], -1)

    linear.forward = forward


class BatchedModel:
    def __init__(self, name, max_tokens):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.encoder = PromptEncoder(name, self.tokenizer)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
        for module in self.model.modules():
            if isinstance(module, torch.nn.Linear):
                in_float32(module)
        self.max_tokens = max_tokens
        self.cache = transformers.DynamicCache(config=self.model.config)
        self.nodes = []  # each a token, and the path of nodes that ends with it

    @torch.inference_mode()
    def replies(self, requests):
        prompts = [self.encoder.tokens(request) for request in requests]
        paths = self._read([prompt[:-1] for prompt in prompts])
        written = [[] for _ in prompts]
        pending = {n: prompt[-1] for n, prompt in enumerate(prompts)}
        for _ in range(self.max_tokens):
            for n, token in pending.items():
                paths[n] = self._add(token, paths[n])
            chosen = self.model.lm_head(self._forward(len(self.nodes))).argmax(-1).tolist()
            pending = {
                n: token
                for n, token in zip(pending, chosen, strict=True)
                if token != self.tokenizer.eos_token_id
            }
            for n, token in pending.items():
                written[n].append(token)
            if not pending:
                break
        return [
            Reply(self.tokenizer.decode(tokens), stop="cut_off" if n in pending else "done")
            for n, tokens in enumerate(written)
        ]

    def _read(self, prompts):
        """Put the prompts in the cache, which keeps what the first shares with the last batch."""
        kept = 0
        for (token, path), wanted in zip(self.nodes, prompts[0], strict=False):
            if token != wanted or len(path) != kept + 1:
                break
            kept += 1
        if kept < len(self.nodes):
            self.cache.crop(kept - len(self.nodes))
            del self.nodes[kept:]
        known = {(n - 1, token): path for n, (token, path) in enumerate(self.nodes)}
        paths = []
        for prompt in prompts:
            path = torch.zeros(0, dtype=torch.int32)
            for token in prompt:
                key = (int(path[-1]) if len(path) else -1, token)
                path = known[key] = known[key] if key in known else self._add(token, path)
            paths.append(path)
        for start in range(kept, len(self.nodes), CHUNK):
            self._forward(start + CHUNK)
        return paths

    def _add(self, token, parent):
        path = torch.cat([parent, torch.tensor([len(self.nodes)], dtype=torch.int32)])
        self.nodes.append((token, path))
        return path

    def _forward(self, end):
        """Run the nodes up to `end` that the cache lacks. Each attends to its own path alone."""
        start = self.cache.get_seq_length()
        new = self.nodes[start:end]
        mask = torch.zeros(len(new), start + len(new), dtype=torch.bool)
        for row, (_, path) in enumerate(new):
            mask[row, path] = True
        tokens = torch.tensor([[token for token, _ in new]])
        return self.model.model(
            inputs_embeds=self.model.model.embed_tokens(tokens).float(),
            attention_mask=mask[None, None],
            position_ids=torch.tensor([[len(path) - 1 for _, path in new]]),
            cache=self.cache,
            use_cache=True,
        ).last_hidden_state[0]
