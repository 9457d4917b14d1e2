import re

import pytest

from judging.rendering import render_text
from tests.support.rendered import Reading


def typeset(latex):
    return re.fullmatch(r"<p>(?:<span[^>]*>)?<math[^>]*>(.*)</math>.*", render_text(rf"\({latex}\)"))[1]


@pytest.mark.parametrize("source", ["$y^2$", r"\(y^2\)"])
def test_inline_maths_keeps_its_source(source):
    assert render_text(source) == f'<p><math alttext="{source}"><msup><mi>y</mi><mn>2</mn></msup></math></p>'


@pytest.mark.parametrize("source", ["$$a - b$$", "\\[\na\n- b\n\\]"])
def test_displayed_maths_scrolls(source):
    assert render_text(f"{source}\nso") == (
        f'<p><span class="formula" tabindex="0"><math display="block" alttext="{source}">'
        "<mi>a</mi><mo>−</mo><mi>b</mi></math></span>so</p>"
    )


@pytest.mark.parametrize(
    ("latex", "mathml"),
    [
        (r"\boxed{7}", '<mrow class="boxed"><mn>7</mn></mrow>'),
        (r"\overline{36}", '<mrow class="overline"><mn>36</mn></mrow>'),
        (r"\mathbb{RA}", '<mrow><mi mathvariant="normal">ℝ</mi><mi mathvariant="normal">𝔸</mi></mrow>'),
        (r"\textbf{no}", '<mtext class="bold">no</mtext>'),
        (r"\text{2 cm}", "<mtext>2\xa0cm</mtext>"),
        (r"\text{5\%}", "<mtext>5%</mtext>"),
        (r"\text{<script>}", "<mtext>&lt;script&gt;</mtext>"),
        (r"|\pi|.", "<mtext>|</mtext><mi>π</mi><mtext>|</mtext><mtext>.</mtext>"),
        (r"\sin x", '<mi class="function">sin</mi><mi>x</mi>'),
    ],
)
def test_only_mathml_core_is_written(latex, mathml):
    assert typeset(latex) == mathml


@pytest.mark.parametrize("name", ["aligned", "align", "cases", "bmatrix"])
def test_rows_are_kept_and_gain_no_numbers(name):
    mathml = typeset(rf"\begin{{{name}}} a &= 7 \\ b &= 8 \end{{{name}}}")
    assert mathml.count("<mtr>") == 2
    assert re.findall(r">(\w)<", mathml) == ["a", "7", "b", "8"]


@pytest.mark.parametrize(
    "text",
    [
        "From $3 to $9, or $3-$9, or 3$ and 9$",
        "$10/month or 100$",
        "echo $HOME/$USER ${a}${b} $a.$b",
        "Rated $$ or $$$, not $$ and $$",
        r"s/\(foo\)/\1/ and \[0-9\]+ and \[12\] and \(.*\)",
        "价格是$5，或者6$。",
    ],
)
def test_what_is_not_plainly_maths_is_text(text):
    assert render_text(text) == f"<p>{text}</p>"


@pytest.mark.parametrize(
    "latex",
    [
        r"x = 5 % or 6",
        r"1 \phantom{+ 2}",
        r"\color{white} x",
        r"\href{javascript:x}{y}",
        r"\style{display:none}{y}",
        r"\def\a{\a\a} \a",
        r"\nosuch{x}",
        r"\frac{1}{2",
        r"\frac{1}2}",
        r"\frac{1}",
        r"x^10 = y",
        r"S = {1, 2}",
        r"x = 1 000",
        r"x = total cost",
        r"\text{&#x202E;}",
        r"\text{a {b} c}",
        r"\text \pi",
        r"\pi \substack{+ &}",
        r"\alpha & \beta",
        r"\alpha \\ \beta",
        r"\begin{matrix} 1 & 2 \\ \pi & \end{matrix}",
        r"\begin{matrix} {c} 1 \end{matrix}",
        r"\begin{array}{c|c} 1 & 2 \end{array}",
        r"\begin{unknown} 1 \end{unknown}",
        "\\pi\u202e12",
        r"\sqrt" * 100 + " 2",
    ],
)
def test_a_formula_that_would_lose_something_is_shown_as_typed(latex):
    html = render_text(f"$${latex}$$")
    assert "<math" not in html
    assert Reading(html).text == f"$${latex}$$".replace("\u202e", "[U+202E]")


def test_a_fault_in_the_library_shows_the_source(monkeypatch):
    monkeypatch.setattr("latex2mathml.converter.convert_to_element", lambda *args, **kwargs: 1 / 0)
    assert render_text("**a** $x^2$") == "<p><strong>a</strong> $x^2$</p>"
