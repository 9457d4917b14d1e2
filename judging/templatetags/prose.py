"""Showing users' text on a page."""

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext_lazy as _
from markdown_it import MarkdownIt

from judging.answers.texts import Text

register = template.Library()

# Raw HTML shows as text. Images and links stay as typed too: a remote image would tell its host who is reading,
# and a link's target or a reference definition would be hidden from the person who is judging the answer.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])
_ROLES = {"user": _("User"), "assistant": _("Assistant"), "system": _("System")}


def _render(text: str) -> SafeString:
    if not text.strip():
        return format_html('<p class="muted"><em>{}</em></p>', _("(empty)"))
    # The content security policy forbids the style attribute that aligns a table's cells.
    html = _MARKDOWN.render(text).replace(' style="text-align:', ' class="align-')
    return mark_safe(html.replace("<pre>", '<pre tabindex="0">'))


@register.filter
def prose(text: Text) -> SafeString:
    """Render Markdown, or a conversation turn by turn."""
    if isinstance(text, str):
        return format_html('<div class="prose">{}</div>', _render(text))
    return format_html_join(
        "",
        '<div class="prose turn"><p class="speaker">{}</p>{}</div>',
        ((_ROLES.get(turn["role"], turn["role"]), _render(turn["content"])) for turn in text),
    )
