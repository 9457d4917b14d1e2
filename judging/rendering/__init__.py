"""Users' text as HTML, in which every character is seen or is typeset as what it plainly spells."""

from judging.rendering.budget import Budget
from judging.rendering.differences import find_differences
from judging.rendering.rendered import render_code, render_plain, render_text

__all__ = ["Budget", "find_differences", "render_code", "render_plain", "render_text"]
