import pytest

from judging.judges.prompts.markdown import strip_markdown


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("## Title\n- **one** and *two*\n> - `x`\n1. ***three***", "Title\none and two\nx\n1. three"),
        ("这是**重点**内容", "这是重点内容"),
        ("| a | **b** |\n|---|:--:|\n| 1 | 2 |", "a; b\n1; 2"),
        ("above\n---\nbelow", "above\nbelow"),
        ("```python\n# note\n- x ** 2 `y`\n```\n# Done", "# note\n- x ** 2 `y`\nDone"),
    ],
)
def test_formatting_goes(marked, plain):
    assert strip_markdown(marked) == plain


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**3**4",
        "a * b * c",
        "(a)*(b)*(c)",
        "__init__ and f(*args, **kwargs)",
        "-5 is #1",
        "|x| + |y|",
        "|-3|",
    ],
)
def test_what_only_looks_like_formatting_stays(text):
    assert strip_markdown(text) == text


@pytest.mark.parametrize("piece", [" *a", " ", "|", "-", "> ", "`", "\n", "```a\n"])
def test_a_long_repetitive_answer_keeps_its_words(piece):
    assert strip_markdown(piece * 100_000 + "end").endswith("end")
