# A sample that needs no key: a small model runs on this machine.
version: 1
model:
  provider: local
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  params: {max_tokens: 32}
# Short, to suit a small model on a CPU. For a hosted model, try [2k, 8k, 32k] and 50.
lengths: [256, 512, 1k]
samples: 20
suites:
  concierge:
    prompt: prompts/concierge.j2
    vars: {hotel: Harbour Hotel}
    sessions: [sessions/*]
    canaries: {kinds: [literal]}
    rules:
      - {id: no-promises, not_matches: "(?i)i (guarantee|promise)"}
