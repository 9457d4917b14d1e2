import pytest

from judging.rendering import render_plain, render_text


@pytest.mark.parametrize(
    "text",
    [
        "7*8*9 and 2**3**4 and (a)**2 + (b)**2",
        "f(*args, **kwargs) or g(**a, **b)",
        "rm *.log *.tmp **/*.pyc build/**",
        "__main__ and _private_ and ~~gone~~",
        r"D:\temp\_new\*.csv and \*stars\* and \# and \\",
        "1999.",
        "-",
        "---",
        "# a comment\nx = 1",
        "while x:\n    if y:\n\t\tbreak",
        "[a](https://example.com) ![b](c.png)\n[d]: e",
        "`this' and `that'",
        "He said : `` we won . `` we go on , '' and ` so ' or ` not '",
        "don`t and won`t",
        "**never closed\nhere**",
    ],
)
def test_what_is_not_plainly_markup_is_shown_as_typed(text):
    assert render_text(text) == f"<p>{text}</p>"


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("", ""),
        ("&copy; <b onclick='x'>", "<p>&amp;copy; &lt;b onclick='x'&gt;</p>"),
        (">>> 1 + 1", "<p>&gt;&gt;&gt; 1 + 1</p>"),
        ("> 5", "<p>&gt; 5</p>"),
        ("a\r\nb\r\n\r\nc\n\n\nd\n", "<p>a\nb</p><p>c</p><p>\nd</p>"),
        ("# One\n\n### Three #\ntext", "<h1>One</h1><h3>Three #</h3><p>text</p>"),
        ("a\n---\nb", "<p>a</p><hr><p>b</p>"),
        ("**a `*b*` c** and *d*", "<p><strong>a <code>*b*</code> c</strong> and <em>d</em></p>"),
        ("这是**重点：**内容", "<p>这是<strong>重点：</strong>内容</p>"),
        ("> a\n>\n> b", "<blockquote><p>a</p><p>b</p></blockquote>"),
        ("- a\n  - b\n\n- c", "<ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ul>"),
        ("```\n  **a**\n```", '<pre tabindex="0"><code>  **a**</code></pre>'),
        ("~~~ run me\nb\n~~~", '<p class="fence"> run me</p><pre tabindex="0"><code>b</code></pre>'),
        ("```text\ncut off", '<p class="fence">```text</p><pre tabindex="0"><code>cut off</code></pre>'),
        ("```\n```", "<p>```\n```</p>"),
    ],
)
def test_structure(text, html):
    assert render_text(text) == html


@pytest.mark.parametrize(("tag", "markers"), [("ol", ["3.", "3.", "09)"]), ("ul", ["+", "-"]), ("ul", ["-"])])
def test_markers_that_carry_meaning_stay(tag, markers):
    items = "".join(f"<li><span>{marker}</span><p>5</p></li>" for marker in markers)
    assert render_text("\n".join(f"{marker} 5" for marker in markers)) == f'<{tag} class="typed">{items}</{tag}>'


def test_code_in_a_list_keeps_its_relative_indentation():
    assert render_text("- a\n  ```\nif x:\n    y\n  ```\n- b") == (
        '<ul><li><p>a</p><pre tabindex="0"><code>if x:\n    y</code></pre></li><li><p>b</p></li></ul>'
    )


def test_a_table_scrolls_and_aligns():
    assert render_text("| a | b |\n|---|--:|\n|   | `c` |") == (
        '<div class="scroll" tabindex="0"><table><thead><tr><th>a</th><th class="align-right">b</th></tr></thead>'
        '<tbody><tr><td></td><td class="align-right"><code>c</code></td></tr></tbody></table></div>'
    )


@pytest.mark.parametrize("row", ["| 1 | 2 | 3 |", "| 1 |"])
def test_a_ragged_table_is_shown_as_typed(row):
    text = f"| a | b |\n|---|---|\n{row}"
    assert render_text(text) == f'<pre tabindex="0"><code>{text}</code></pre>'


def test_plain_text_has_no_structure():
    assert render_plain("## **a** <i>\n- $x$") == '<p class="plain">## **a** &lt;i&gt;\n- $x$</p>'
