from context_rot.config.setup import PromptSource
from context_rot.core.chat import Message, ToolCall
from context_rot.core.errors import Where
from context_rot.files.tree import MemoryTree
from context_rot.targets.template.prompts import load_prompt

CONFIG = Where("context-rot.yml", 7)
HISTORY = (Message("user", "My code is 4821."), Message("assistant", "Noted."))
TOOLS = (
    Message("user", "Weather in Oslo and Rome?"),
    Message(
        "assistant",
        calls=(
            ToolCall("a", "weather", '{"city": "Oslo"}'),
            ToolCall("b", "weather", '{"city": "Rome"}'),
        ),
    ),
    Message("tool", "sleet", call_id="a"),
    Message("tool", "sun", call_id="b"),
    Message("assistant", "Go south."),
)
QUESTION = Message("user", "What is my code?")


def load(name, text, *, bind=None, files=None, **source):
    tree = MemoryTree({name: text, **(files or {})})
    return load_prompt(tree, PromptSource(CONFIG, name, **source), bind or {})


def said(messages):
    return [(message.role, message.text) for message in messages]


def ask(prompt, history=HISTORY, question=QUESTION, **variables):
    return said(prompt.render(history, question, variables))
