"""The ways to show a text. `marks` are the ranges of its characters to wrap in <mark>."""

from django.utils.safestring import SafeString, mark_safe

from judging.rendering.blocks import render_blocks
from judging.rendering.budget import Allowance, Budget, OverBudget
from judging.rendering.highlighting import highlight
from judging.rendering.passages import Marks, Passage


def render_text(text: str, budget: Budget | None = None, marks: Marks = ()) -> SafeString:
    """Typeset the text's Markdown, maths and code, or show it plain and whole if that is too much work."""
    allowance = Allowance(budget or Budget())
    try:
        allowance.spend(len(text) // 2 + 4 * text.count("\n"))
        return mark_safe(render_blocks(Passage.of(text, marks).lines(), allowance))
    except OverBudget:
        return render_plain(text, marks)


def render_plain(text: str, marks: Marks = ()) -> SafeString:
    """Show every character as typed."""
    return mark_safe(f'<p class="plain">{Passage.of(text, marks).html()}</p>')


def render_code(text: str, language: str, budget: Budget | None = None, marks: Marks = ()) -> SafeString:
    """Show a highlighted block whose long lines wrap."""
    html = highlight(Passage.of(text, marks), language, Allowance(budget or Budget()))
    return mark_safe(f'<pre class="wrap"><code>{html}</code></pre>')
