"""A gate against a baseline as Markdown, for a pull request. It names items by id, and quotes none of their texts."""

import re

from django.utils.translation import gettext as _

from calibration.stats.estimates import Estimate
from calibration.versions.measuring import Figures, Measurement
from calibration.versions.wording import (
    write_answer,
    write_counts,
    write_decision,
    write_difference,
    write_next_step,
    write_remarks,
)

_IDS_SHOWN = 20
_LONGEST_NAME = 200


def write_markdown(found: Measurement, max_drop: float) -> str:
    new, old = found.sides.new, found.sides.old
    title = _("%(new)s against %(old)s") % {"new": _as_code(new.name), "old": _as_code(old.name)}
    lists = [
        (_("Worse"), [change.match.new.id for change in found.worse]),
        (_("Better"), [change.match.new.id for change in found.better]),
    ]
    blocks = [
        f"### Evalsite: {title} · {_as_code(new.criterion)}",
        f"**{write_decision(found, max_drop)}** {write_next_step(found, max_drop)}".strip(),
        f"{write_answer(found, _as_code)} {write_counts(found)}",
        _write_table(found),
        *(f"**{name}: {len(ids):,}.** {_list_ids(ids)}" for name, ids in lists if ids),
        "\n".join(f"- {remark}" for remark in write_remarks(found, _as_code)),
        # xgettext:no-python-format
        _("The decision's interval holds however often the gate runs. The others are 95% intervals."),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _write_table(found: Measurement) -> str:
    def write(estimate: Estimate | None) -> str:
        return write_difference(estimate, found.spec) if estimate else "–"

    def fill(name: str, figures: Figures) -> list[str]:
        counts = (f"{count:,}" for count in (figures.matched, figures.changed, figures.labels))
        return [name.replace("|", "\\|"), *counts, write(figures.difference), write(figures.judge_difference)]

    rows = [
        [_("Category"), _("Matched"), _("Changed"), _("Labelled"), _("By people"), _("The judge alone")],
        ["---", *["--:"] * 5],
        fill(_("All"), found.overall),
        *(fill(_as_code(name) if name else _("(none)"), figures) for name, figures in found.categories.items()),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _list_ids(ids: list[str]) -> str:
    return ", ".join([*map(_as_code, ids[:_IDS_SHOWN]), *["…"] * (len(ids) > _IDS_SHOWN)])


def _as_code(name: object) -> str:
    """In a code span, a user's text can be no link, mention or markup."""
    words = "".join(char if char.isprintable() else " " for char in str(name))[:_LONGEST_NAME]
    words = words.replace("\\|", "\\ |")  # The backslash would undo the one that keeps a pipe inside a table's cell.
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{fence} {words} {fence}" if "`" in words else f"`{words}`"
