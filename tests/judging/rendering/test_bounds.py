import subprocess
import sys

import pytest

from judging.rendering import Budget, render_plain, render_text
from judging.rendering.budget import PER_PAGE, PER_TEXT
from tests.support.rendered import Reading

ANSWER = "## Step\n\n- **Note** that $x^2 = \\frac{a}{b}$\n\n```python\nprint(f(1) + 2)\n```\n\n" * 40
HOSTILE = {
    "sparse table": "|a" * 3000 + "|\n" + "|-" * 3000 + "|\n" + "|\n" * 3000,
    "dense table": "|a|b|\n|:-:|:-:|\n" + "|||\n" * 20_000,
    "nested quotes": "> " * 20_000 + "a",
    "nested lists": "- " * 20_000 + "a",
    "items": "1. a\n" * 20_000,
    "stars": "**a *b " * 10_000,
    "nested emphasis": "**a " * 2000 + "b** " * 2000,
    "formulas": "$x^2$ " * 4000,
    "open formulas": r"\( \[ " * 10_000,
    "code": "```json\n" + "[1," * 20_000 + "\n```",
    "controls": "a\x01" * 20_000,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_text_is_bounded_in_work_and_size(name):
    text, budget = HOSTILE[name], Budget()
    html = render_text(text, budget)
    assert PER_PAGE - budget.left <= PER_TEXT
    assert len(html) < 5 * len(text) + 100_000
    assert html.count("<blockquote>") + html.count("<ul>") <= 6
    Reading(html)


def test_what_is_too_costly_is_plain_and_whole():
    assert render_text(HOSTILE["sparse table"]) == f'<p class="plain">{HOSTILE["sparse table"]}</p>'


def test_too_many_formulas_leave_the_structure():
    assert render_text(HOSTILE["formulas"][:6000] + "**end**").endswith("$x^2$ <strong>end</strong></p>")


def test_eight_long_answers_look_alike():
    budget = Budget()
    assert {render_text(ANSWER, budget) for _ in range(8)} == {render_text(ANSWER)}


def test_costly_texts_do_not_change_the_last_answer_of_a_pair():
    budget = Budget()
    for _ in range(3):
        render_text(HOSTILE["formulas"], budget)
    assert render_text(ANSWER, budget) == render_text(ANSWER)


def test_a_spent_budget_shows_the_rest_plain():
    budget = Budget()
    for _ in range(100):
        html = render_text(ANSWER, budget)
    assert html == render_plain(ANSWER)
    assert budget.left >= 0


def test_prose_loads_neither_library():
    script = "import sys, judging.rendering as r; r.render_text('**a** $5'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pygments", "latex2mathml"} & set(modules)
