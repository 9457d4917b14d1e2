import pytest

from judging.rendering import render_code, render_plain, render_text

SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize("code", ["0008", "000D", "001B", "00AD", "200B", "200D", "202E", "2066", "FE0F", "E0041"])
def test_a_hidden_character_is_named(code):
    text, shown = f"a{chr(int(code, 16))}b", f'a<span class="control">[U+{code}]</span>b'
    assert render_text(text) == f"<p>{shown}</p>"
    assert shown in render_plain(text)
    assert shown in render_code(text, "json")


@pytest.mark.parametrize(
    "text", ["👩🏽\u200d🚀", "🏳\ufe0f\u200d🌈", "1\ufe0f\u20e3", SCOTLAND, "می\u200cروم", "क्\u200dष", "葛\U000e0100"]
)
def test_joiners_and_selectors_at_work_are_left_alone(text):
    assert render_text(text) == f"<p>{text}</p>"


@pytest.mark.parametrize("text", ["😀\ufe0f\ufe01", SCOTLAND + "\U000e0041", "می\u200c\u200cروم"])
def test_nothing_hides_behind_them(text):
    assert render_text(text).count("[U+") == 1
