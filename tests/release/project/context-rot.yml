# Paths are relative to this file. `context-rot plan` checks it, and says what a run would cost.
version: 1

model:
  provider: openai-compatible
  name: simulated
  base_url: http://127.0.0.1:41945/v1

suites:
  policy:
    prompt: prompts/policy.md
    # Logs or fixtures. Logs are committed as they are; `context-rot import` redacts them.
    sessions:
      - golden/*.yml
    # What your application does to history before each call. Default: it sends everything.
    # history: {keep_last: 16k}
    # Checked on every reply.
    # rules:
    #   - {id: brief, max_words: 120}

# Tokens of history at which to measure, and the questions asked at each.

# What blocks a merge, and the most that one run may spend.
budget:
  recall_drop: 5     # percentage points
  adherence_drop: 5
  cost_increase: 20  # percent
  spend_usd: 10
# The rest was added afterwards, to keep the run small.
lengths: [512, 1k]
samples: 10
tokenizer: estimate
