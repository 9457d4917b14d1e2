import pytest

from judging.rendering import highlighting, render_code, render_text
from tests.support.rendered import Reading


def test_a_fence_is_coloured_by_classes():
    assert render_text("```Py\nreturn 1 < x  # why\n```") == (
        '<p class="fence">Py</p><pre tabindex="0"><code><span class="k">return</span> <span class="n">1</span>'
        ' &lt; x  <span class="c"># why</span></code></pre>'
    )


def test_json_wraps_and_keeps_its_marks():
    assert render_code('{"a": 12}', "json", marks=[(7, 8)]) == (
        '<pre class="wrap"><code>{<span class="f">"a"</span>: <span class="n">1<mark>2</mark></span>}</code></pre>'
    )


@pytest.mark.parametrize("language", sorted(set(highlighting._LEXER_NAMES.values())))
def test_every_lexer_exists_and_keeps_the_text(language):
    text = '\n\tif (a < "b") { return 1; }  \n\n'
    assert highlighting._lexer(language)
    assert Reading(render_code(text, language)).text == text


def test_c_is_coloured_without_the_search_for_signatures():
    html = render_code("int " + "//\\\n" * 200 + "\nmain() {}", "c")
    assert html.startswith('<pre class="wrap"><code><span class="k">int</span>')
    assert 'class="f"' not in html


@pytest.mark.parametrize(
    ("text", "language"),
    [("if 1", "unheard-of"), ("1 " * 200, "python"), ("1\n" * 9000, "python"), ("'" + "a" * 99, "r")],
)
def test_unknown_or_costly_code_has_no_colours(text, language):
    assert render_code(text, language) == f'<pre class="wrap"><code>{text}</code></pre>'


def test_a_fault_in_a_lexer_costs_only_the_colours(monkeypatch):
    monkeypatch.setattr(highlighting, "_lexer", lambda name: 1 / 0)
    assert render_code("[1]", "json") == '<pre class="wrap"><code>[1]</code></pre>'
