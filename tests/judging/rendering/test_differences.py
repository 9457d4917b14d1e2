import random

import pytest

from judging.rendering import find_differences, render_plain, render_text

SAME = "The rest of this sentence is the same in both answers. "


@pytest.mark.parametrize(
    ("a", "b", "in_a", "in_b"),
    [
        ("It is 1912.", "It is 1921.", ["1912"], ["1921"]),
        ("It is safe.", "It is not safe.", [], ["not "]),
        ("a big dog ran", "a tiny cat ran", ["big dog"], ["tiny cat"]),
        ("答案是三个苹果", "答案是五个苹果", ["三"], ["五"]),
        ("x\n  y", "x\n    y", ["  "], ["    "]),
        ("go 👩\u200d🚀", "go 👩\u200d🚒", ["👩\u200d🚀"], ["👩\u200d🚒"]),
    ],
)
def test_the_words_that_differ(a, b, in_a, in_b):
    a, b = SAME + a, SAME + b
    left, right = find_differences(a, b)
    assert [a[start:end] for start, end in left] == in_a
    assert [b[start:end] for start, end in right] == in_b


@pytest.mark.parametrize(
    ("a", "b"), [(SAME, SAME), ("", "a"), ("Paris", "Milan"), (SAME, " ".join(SAME.split()[::-1]))]
)
def test_equal_or_unlike_texts_have_no_marks(a, b):
    assert find_differences(a, b) == ([], [])


def test_the_order_does_not_matter_and_the_rest_is_equal():
    def rest(text, ranges):
        return [c for i, c in enumerate(text) if c != " " and not any(start <= i < end for start, end in ranges)]

    rng = random.Random(1)
    for _ in range(200):
        words = rng.choices(["a", "b", "cc", "字", "\n"], k=40)
        a, b = (" ".join(word for word in words if rng.random() > 0.05) for _ in range(2))
        left, right = find_differences(a, b)
        assert find_differences(b, a) == (right, left)
        assert rest(a, left) == rest(b, right)


def test_one_word_is_found_in_a_long_text_but_a_long_search_is_given_up():
    half = "word " * 15_000
    assert find_differences(f"{half}yes {half}", f"{half}no {half}") == ([(75_000, 75_003)], [(75_000, 75_002)])
    assert find_differences("a a a a a a b " * 5000, "a a a a a a c " * 5000) == ([], [])


@pytest.mark.parametrize(
    ("text", "mark", "html"),
    [
        ("**a b**", (4, 5), "<p><strong>a <mark>b</mark></strong></p>"),
        ("**a**", (0, 2), "<p><strong><mark>**</mark>a</strong></p>"),
        ("## a", (1, 2), "<h2>#<mark>#</mark> a</h2>"),
        ("$x^2$", (3, 4), "<p>$x^<mark>2</mark>$</p>"),
        ("- a", (0, 1), '<ul class="typed"><li><span><mark>-</mark> </span><p>a</p></li></ul>'),
        ("a\n\nb", (2, 3), '<p>a\n<mark class="break">\n</mark>b</p>'),
        ("a\r\nb", (1, 2), '<p>a<mark class="break">\n</mark>b</p>'),
        ("a\r\nb", (3, 4), "<p>a\n<mark>b</mark></p>"),
    ],
)
def test_a_mark_is_seen_wherever_it_falls(text, mark, html):
    assert render_text(text, marks=[mark]) == html


def test_marks_may_overlap_or_overrun():
    assert render_plain("abcde", [(4, 99), (-1, 2), (1, 3), (3, 3)]) == (
        '<p class="plain"><mark>abc</mark>d<mark>e</mark></p>'
    )
