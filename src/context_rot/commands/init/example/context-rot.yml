# A sample that needs no key: a small model runs on this machine.
version: 1
model:
  provider: local
  name: HuggingFaceTB/SmolLM2-360M-Instruct
  params: {max_tokens: 24}
# These three suit a small model on a CPU. For a hosted model, remove them.
lengths: [192, 512]
samples: 20
effective_at: 70
suites:
  concierge:
    prompt: prompts/concierge.prompty
    vars: {hotel: Harbour Hotel}
    sessions: [sessions/*]
    canaries: {kinds: [literal]}
    rules:
      - {id: no-promises, not_matches: "(?i)i (guarantee|promise)"}
