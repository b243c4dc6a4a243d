import pytest

from context_rot.core.reasoning import without_reasoning


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>It is 4068.</think>\n\nI cannot say.", "I cannot say."),
        ("It is 4068.\n</think>\n\nI cannot say.", "I cannot say."),
        ("<thinking>a</thinking>One. <reasoning>b</reasoning>Two.", "One. Two."),
        ("[THINK]Maybe `9`, or ```14[/THINK]Floor 14.", "Floor 14."),
        ("<|channel|>analysis<|message|>9?<|end|><|channel|>final<|message|>14", "14"),
        ("  <think>The code was 4068, so", ""),
    ],
)
def test_reasoning_is_removed(text, answer):
    assert without_reasoning(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        "  I think it is 4068.\n",
        "Qwen ends its reasoning with `</think>`.",
        "Use this:\n```xml\n<thinking>notes</thinking>\n```",
        "The model writes <think> first.",
    ],
)
def test_an_answer_that_only_shows_a_tag_is_kept_whole(text):
    assert without_reasoning(text) == text
