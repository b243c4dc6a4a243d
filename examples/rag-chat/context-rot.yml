# A shop's chat that retrieves documents for each question. The prompt and the fixture are synthetic.
version: 1
model: {provider: gemini, name: gemini-3.8-flash}
suites:
  shop:
    prompt: chat.prompty
    bind: {documents: articles, history: chat_history}
    vars:
      customer: {plan: Plus}
    sessions: [golden/*.yml]
lengths: [2k, 8k, 32k]
samples: 50
