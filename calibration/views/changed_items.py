"""A changed prompt as the page of versions shows it: old beside new."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from calibration.versions.measuring import Change, Measurement
from judging.answers.material import gather_material
from judging.answers.texts import Text
from judging.kinds import KindSpec
from judging.kinds.orders import uploaded_order
from judging.models import Item
from judging.rendering import Budget
from judging.templatetags.prose import typeset_beside
from reviews.models import Sample
from reviews.versions.matching import Row
from reviews.versions.sides import Side

# Past this share of the two texts, it is another answer and marks would only clutter it.
_MOST_MARKED = 0.6


@dataclass(frozen=True)
class Part:
    name: str
    texts: list[SafeString]  # old and new, or one if they are the same
    folded: bool


@dataclass(frozen=True)
class Version:
    side: Side
    row: Row
    verdict: str
    label: str


@dataclass(frozen=True)
class ChangedItem:
    change: Change
    versions: list[Version]  # old and new
    parts: list[Part]


def describe_changes(found: Measurement, changes: Sequence[Change]) -> list[ChangedItem]:
    items = Item.objects.select_related("text").in_bulk([row.pk for change in changes for row in change.match])
    samples = {sample.criterion_id: sample for sample in Sample.objects.filter(criterion__in=found.sides.criteria)}
    sides, described = (found.sides.old, found.sides.new), []
    for change in changes:
        rows, versions = (change.match.old, change.match.new), []
        for side, row, verdict, label in zip(sides, rows, change.judged, change.labelled, strict=True):
            is_held_out = label is not None and samples[side.criterion.pk].holds_out(row.pk, items[row.pk].key)
            said = _("held out") if is_held_out else _name_score(found.spec, label)
            versions.append(Version(side, row, _name_score(found.spec, verdict), said))
        old, new = (_list_texts(side, row, items[row.pk]) for side, row in zip(sides, rows, strict=True))
        described.append(ChangedItem(change, versions, _set_beside(old, new)))
    return described


def _name_score(spec: KindSpec, score: float | None) -> str:
    return "–" if score is None else spec.name_score(score)


def _list_texts(side: Side, row: Row, item: Item) -> dict[str, Text]:
    """The subject's answer comes ahead of its opponent's."""
    order = uploaded_order(item.size)
    material = gather_material(item, side.criterion.briefing, order[::-1] if row.mirrored else order)
    return {
        **{f"{_('Context')} · {name}": words for name, words in material.context},
        _("Prompt"): material.prompt,
        **({_("Reference answer"): material.reference} if material.reference else {}),
        **dict(zip((_("Answer"), _("The opponent's answer")), material.answers, strict=False)),
    }


def _set_beside(old: dict[str, Text], new: dict[str, Text]) -> list[Part]:
    budget, parts = Budget(), []
    for name in reversed(old | new):  # The answers first, so that a long context cannot use up their budget.
        texts = [each.get(name, "") for each in (old, new)]
        is_same = texts[0] == texts[1]
        is_main = name in (_("Prompt"), _("Answer"))
        parts.append(Part(name, typeset_beside(texts[is_same:], budget, _MOST_MARKED), is_same and not is_main))
    return parts[::-1]
