import json
import random

import pytest

from judging.rendering import render_text
from tests.support.rendered import Reading, shows_everything

PIECES = [
    *"*_`$\\|#>-+<&[](){}~\t\r\u202e\u200d字",
    *["\n", "\n", "\n", "\n\n", " ", " ", "  ", "a", "word", "42", "&lt;", "<b>", "**", "***", " *a* ", " **b** "],
    *["\n- ", "\n  - ", "\n* ", "\n1. ", "\n   ", "\n> ", "\n> ", "\n## ", "\n# ", "\n---\n", "\n```\n", "\n```py\n"],
    *["\n|a|b|\n|-|-:|\n|c|d|\n", "|e|f|\n", "g | h\n", "$$", " $x^2$ ", r"\(", r"\)", r"\[", r"\]", r"\frac{1}{2}"],
]


def random_texts(seed):
    rng = random.Random(seed)
    return ("".join(rng.choices(PIECES, k=rng.randint(1, 25))) for _ in range(1500))


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>2<em>3</em></p>", "2*3*4"),
        ("<p><strong>init</strong></p>", "__init__"),
        ("<ol><li></li></ol>", "42."),
        ("<p>a</p>", "*a"),
        ("<p>ba</p>", "ab"),
    ],
)
def test_the_oracle_notices_a_loss(html, text):
    assert not shows_everything(html, text)


def test_no_character_is_lost():
    for text in random_texts(1):
        assert shows_everything(render_text(text), text), text


def test_every_marked_character_is_shown_in_a_mark():
    rng = random.Random(2)
    for text in random_texts(3):
        text = text.replace("\r", "").replace("\u202e", "").replace("\u200d", "") + "."
        start = rng.randrange(len(text))
        end = start + rng.choice([1, 1, 2, 30])
        html = render_text(text, marks=[(start, end)])
        assert shows_everything(html, text), (text, start, end)
        assert Reading(html).marked == text[start:end], (text, start, end)


def test_real_answers_are_typeset_and_whole(shared_data):
    paths = sorted(shared_data.glob("upstream/formats/*/model_answer/*.jsonl"))
    rows = [json.loads(line) for path in paths for line in path.read_text().split("\n") if line]
    answers = [
        row["choices"][0]["turns"][0] if "choices" in row else row["messages"][-1]["content"]["answer"] for row in rows
    ]
    pages = list(map(render_text, answers))
    for answer, html in list(zip(answers, pages, strict=True))[::5]:
        assert shows_everything(html, answer), answer
    assert not any('class="plain"' in html for html in pages)
    assert max(map(len, pages)) < 30_000
    for tag, least in [("<math", 50), ("<table", 5), ('<span class="k">', 1000), ("<li>", 1000)]:
        assert sum(html.count(tag) for html in pages) > least, tag
