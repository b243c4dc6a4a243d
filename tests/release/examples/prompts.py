def build(brand, history, question):  # prompt: {python: "app.prompts:build"}
    system = {"role": "system", "content": f"You work for {brand}."}
    return [system, *history, {"role": "user", "content": question}]


def trim(messages):  # history: {python: "app.prompts:trim"}
    return messages[:2] + messages[2:][-20:]
