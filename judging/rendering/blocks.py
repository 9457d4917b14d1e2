"""Paragraphs, headings, rules, quotes, lists and fences. A line that is not plainly one of these is text."""

import re

from judging.rendering.budget import Allowance
from judging.rendering.highlighting import highlight
from judging.rendering.inline import render_inline
from judging.rendering.passages import Passage
from judging.rendering.tables import read_table

Lines = list[Passage]
# A block's HTML, and the index of the line after it.
Block = tuple[str, int]

_DEEPEST = 6
_LINE_WORK = 20
_LONGEST_FORMULA = 40  # lines

_MAY_OPEN = re.compile(r"[ \t]*+[-#*+>`~0-9]")
_FENCE = re.compile(r"([ \t]*+)(`{3,}+(?!.*`)|~{3,}+(?!.*~))")
_HEADING = re.compile(r"(#{1,6}) (?=\S)")
_RULE = re.compile(r"(?:-{3,}+|\*{3,}+) *+\n")
_QUOTE = re.compile(r">(?: |(?=\n|\Z))")
_ITEM = re.compile(r"([ \t]{0,3})([-*+]|[0-9]{1,9}[.)])[ \t]{1,4}(?=\S)")
# On a line by itself, "- 5" or "> 5" may be a sign and a number.
_SIGNED = re.compile(r"[ \t]*+[-*>] ++[$.]?[0-9]")
_FORMULA_ENDS = {"$$": "$$", "\\[": "\\]"}


def render_blocks(lines: Lines, allowance: Allowance, depth: int = 0) -> str:
    allowance.spend(_LINE_WORK * len(lines))
    parts: list[str] = []
    start = at = 0  # Lines from `start` up to `at` are text that is still to be shown.
    while at < len(lines):
        if block := _read_block(lines, at, allowance, depth):
            parts += _paragraphs(lines[start:at], allowance), block[0]
            start = at = block[1]
        else:
            at = _skip_formula(lines, at)
    return "".join(parts) + _paragraphs(lines[start:], allowance)


def _read_block(lines: Lines, at: int, allowance: Allowance, depth: int) -> Block | None:
    if _MAY_OPEN.match(lines[at].text):
        block = _read_fence(lines, at, allowance) or _read_heading(lines, at, allowance) or _read_rule(lines, at)
        if not block and depth < _DEEPEST:
            block = _read_list(lines, at, allowance, depth) or _read_quote(lines, at, allowance, depth)
        if block:
            return block
    return read_table(lines, at, allowance)


def _skip_formula(lines: Lines, at: int) -> int:
    """Return the next line that may open a block. In a displayed formula, a leading minus is no bullet."""
    if closer := _FORMULA_ENDS.get(lines[at].text.strip()):
        for end in range(at + 1, min(at + _LONGEST_FORMULA, len(lines))):
            if closer in lines[end].text:
                return end + 1
    return at + 1


def _paragraphs(lines: Lines, allowance: Allowance) -> str:
    """One blank line is the gap between blocks. Further ones are kept, and so is one that is marked."""
    if not lines:
        return ""
    groups: list[Lines] = [[]]
    after_blank = False
    for line in lines:
        blank = line.blank
        if blank and not after_blank and not line.marked:
            groups.append([])
        else:
            groups[-1].append(line)
        after_blank = blank
    return "".join(f"<p>{_render_lines(group, allowance)}</p>" for group in groups if group)


def _render_lines(lines: Lines, allowance: Allowance) -> str:
    whole = Passage.join(lines)
    if whole.text.endswith("\n") and 1 not in whole.mask[-1:] and not lines[-1].blank:
        whole = whole[:-1]
    return render_inline(whole, allowance)


def _read_heading(lines: Lines, at: int, allowance: Allowance) -> Block | None:
    if not (match := _HEADING.match(lines[at].text)):
        return None
    level = len(match[1])
    # A single # that touches another line may be a comment in code that has no fence.
    if level == 1 and not all(line.blank for line in lines[max(at - 1, 0) : at] + lines[at + 1 : at + 2]):
        return None
    html = lines[at][: match.end()].markup() + _render_lines([lines[at][match.end() :]], allowance)
    return f"<h{level}>{html}</h{level}>", at + 1


def _read_rule(lines: Lines, at: int) -> Block | None:
    is_rule = 0 < at < len(lines) - 1 and _RULE.fullmatch(lines[at].text) and not lines[at].marked
    return ("<hr>", at + 1) if is_rule else None


def _find_fence_end(lines: Lines, at: int, fence: str) -> int:
    """Return the index of the closing line, or the number of lines if there is none."""
    for end in range(at + 1, len(lines)):
        line = lines[end].text.strip(" \t\n")
        if line.startswith(fence) and not line.strip(fence[0]):
            return end
    return len(lines)


def _read_fence(lines: Lines, at: int, allowance: Allowance) -> Block | None:
    """The rest of the opening line is the block's caption. A fence that is empty or never closed stays in view."""
    if not (match := _FENCE.match(lines[at].text)):
        return None
    end = _find_fence_end(lines, at, match[2])
    opener, closer = lines[at], Passage.join(lines[end : end + 1])
    code, ending = Passage.join(_dedent(lines[at + 1 : end], len(match[1]))).split_ending()
    if not code.text:
        return f"<p>{Passage.join(lines[at : end + 1]).html()}</p>", end + 1
    info = opener[match.end() :]
    caption = opener if opener.marked or not closer.text else info
    html = highlight(code, (info.text.split() or [""])[0], allowance)
    html += ending.html() + closer.html() if closer.marked else ending.markup()
    above = "" if caption.blank else f'<p class="fence">{caption.html().removesuffix(chr(10))}</p>'
    return f'{above}<pre tabindex="0"><code>{html}</code></pre>', end + 1


def _dedent(lines: Lines, most: int) -> Lines:
    """Remove the indentation that all the lines share, so that none moves against another."""
    width = min([most, *(len(line.indent) for line in lines if not line.blank)])
    if not width or any(line[:width].marked for line in lines):
        return lines
    return [line[min(width, len(line.indent)) :] for line in lines]


def _read_quote(lines: Lines, at: int, allowance: Allowance, depth: int) -> Block | None:
    inner: Lines = []
    end = at
    while end < len(lines) and (match := _QUOTE.match(lines[end].text)) and not lines[end][: match.end()].marked:
        inner.append(lines[end][match.end() :])
        end += 1
    allowance.spend(len(inner))
    if all(line.blank for line in inner) or (len(inner) == 1 and _SIGNED.match(lines[at].text)):
        return None
    return f"<blockquote>{render_blocks(inner, allowance, depth + 1)}</blockquote>", end


def _find_item_end(lines: Lines, at: int, item: re.Match[str]) -> int:
    """An item holds the lines that are indented further than its marker, and the whole of a fence that it opens."""
    end = at
    text = lines[at].text[item.end() :]
    while True:
        if fence := _FENCE.match(text):
            end = _find_fence_end(lines, end, fence[2])
        end = min(end + 1, len(lines))
        following = _skip_blanks(lines, end)
        if following == len(lines) or len(lines[following].indent) <= len(item[1]):
            return end
        end, text = following, lines[following].text


def _skip_blanks(lines: Lines, at: int) -> int:
    while at < len(lines) and lines[at].blank:
        at += 1
    return at


def _read_list(lines: Lines, at: int, allowance: Allowance, depth: int) -> Block | None:
    """A list that is all - or all * gets bullets. Every other marker is shown as typed."""
    if not (first := _ITEM.match(lines[at].text)):
        return None
    numbered = first[2][0].isdigit()
    markers, bodies = [], []
    start = end = at
    while start < len(lines) and (item := _ITEM.match(lines[start].text)):
        if item[1] != first[1] or item[2][0].isdigit() != numbered:
            break
        end = _find_item_end(lines, start, item)
        marker = lines[start][: item.end()]
        markers.append(marker if marker.marked else marker[item.start(2) : item.end(2)])
        body = [lines[start][item.end() :], *_dedent(lines[start + 1 : end], item.end())]
        bodies.append(render_blocks(body, allowance, depth + 1))
        start = end + (end < len(lines) and lines[end].blank and not lines[end].marked)
    signed = len(markers) == 1 and _SIGNED.match(lines[at].text)
    if not signed and {marker.text for marker in markers} in ({"-"}, {"*"}):
        return f"<ul>{''.join(f'<li>{body}</li>' for body in bodies)}</ul>", end
    tag = "ol" if numbered else "ul"
    items = (f"<li><span>{marker.html()}</span>{body}</li>" for marker, body in zip(markers, bodies, strict=True))
    return f'<{tag} class="typed">{"".join(items)}</{tag}>', end
