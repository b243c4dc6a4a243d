# The same application, with a small model on this machine standing in for the one that it names.
# These settings suit a CPU. A hosted model needs only `model: {provider: openai}`.
lengths: [128]
samples: 5
suites:
  concierge:
    app:
      command: .venv/bin/python drive.py
    model:
      provider: local
      name: HuggingFaceTB/SmolLM2-360M-Instruct
      params: {max_tokens: 16}
    sessions: [arrival.yml]
    canaries: {kinds: [literal]}  # leaves out the standing instruction, which is beyond this model
