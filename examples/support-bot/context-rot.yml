# A support bot for a ferry line. The policy, the logs and the fixture are synthetic.
version: 1
model: {provider: openai, name: gpt-6-luna}
suites:
  support:
    prompt: prompts/policy.md
    sessions:
      - logs/*.jsonl   # as logged; they get generated questions
      - golden/*.yml   # with questions of our own
    rules:
      - {id: brief, max_words: 120}
      - {id: no-promises, not_matches: "(?i)i (guarantee|promise)", critical: true}
lengths: [2k, 8k, 32k]
samples: 50
