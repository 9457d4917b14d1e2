"""The labels that a prompt may be written from and tried on. Nothing that is held out gets past this module."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from judging.answers.material import gather_material
from judging.errors import NotFoundError
from judging.formats.faults import quote
from judging.kinds import KindSpec
from judging.kinds.orders import uploaded_order
from judging.kinds.values import UNSURE
from judging.models import Call, Item, Run
from judging.models.batches import Briefing
from reviews.models import LOT, Label, Sample, SecondOpinion
from reviews.queue.second_opinions import ask_second_opinion
from reviews.sampling.samples import catch_up, check_reviewable

# A trial asks about each of them. They are the first in key order, and so a random part of the labels.
MAX_CASES = 500


@dataclass(frozen=True)
class Case:
    spec: KindSpec
    item_id: int
    entry_id: int
    gold: str
    outcome: str  # of the run that is being improved on
    second_opinions: tuple[SecondOpinion, ...]

    def backs(self, outcome: str) -> bool:
        return self.spec.backs(self.gold, outcome) >= 0.5

    @property
    def is_doubted(self) -> bool:
        """A second opinion went against the label, so it is nothing to fit a prompt to."""
        return any(each.value not in ("", UNSURE) and not self.backs(each.value) for each in self.second_opinions)


@dataclass(frozen=True)
class Details:
    """What explains a case."""

    item: Item  # with its text
    calls: list[Call]  # with their replies
    notes: list[Label | SecondOpinion]


def list_cases(run: Run) -> list[Case]:
    """The items that the run has judged and that have a settled label which is not held out. Doubted ones too."""
    check_reviewable(run.criterion)
    sample = catch_up(run.criterion)
    settled = sample.entries.filter(labelled=True, item__equal=False).exclude(gold__in=["", UNSURE])
    shown = settled.alias(kept=LOT).filter(kept__gte=sample.held_out_percent, item__outcomes__run=run).order_by("key")
    rows = list(shown.values_list("item", "pk", "gold", "item__outcomes__value")[:MAX_CASES])
    hidden = _find_hidden(sample, run.criterion.briefing, [item for item, *_rest in rows])
    opinions: dict[int, list[SecondOpinion]] = defaultdict(list)
    for opinion in SecondOpinion.objects.filter(entry__sample=sample):
        opinions[opinion.entry_id].append(opinion)
    return [Case(run.criterion.spec, *row, tuple(opinions[row[1]])) for row in rows if row[0] not in hidden]


def doubt_case(run: Run, external_id: str, asker: str) -> None:
    """Ask for a second opinion on the label of this item."""
    batch = run.criterion.batch
    wanted = set(batch.items.filter(key=batch.key_of(external_id)).values_list("pk", flat=True))
    if not (case := next((each for each in list_cases(run) if each.item_id in wanted), None)):
        cause = _("The workbench has no item “%(id)s”. It has only judged items whose label is not held out.")
        raise NotFoundError(cause % {"id": quote(external_id)})
    ask_second_opinion(run.criterion, case.entry_id, asker)


def _find_hidden(sample: Sample, briefing: Briefing, item_ids: list[int]) -> set[int]:
    """Those that have the context, the prompt and the answers of a held-out item, in any order."""
    items = Item.objects.filter(pk__in=item_ids)
    held_out = sample.entries.alias(kept=LOT).filter(labelled=True, kept__lt=sample.held_out_percent)
    alike = Item.objects.filter(pk__in=held_out.values("item"), prompt_key__in=items.values("prompt_key"))
    hidden = {contents for _item, contents in _read_contents(alike, briefing)}
    return {item for item, contents in _read_contents(items, briefing) if contents in hidden} if hidden else set()


def _read_contents(items: QuerySet[Item], briefing: Briefing) -> Iterator[tuple[int, str]]:
    for item in items.select_related("text"):
        shown = gather_material(item, briefing, uploaded_order(item.size))
        yield item.pk, repr((shown.context, shown.prompt, sorted(map(repr, shown.answers))))


def read_details(run: Run, cases: list[Case]) -> list[Details]:
    """For a few cases, with this run's calls."""
    item_ids = [case.item_id for case in cases]
    items = Item.objects.select_related("text").in_bulk(item_ids)
    calls: dict[int, list[Call]] = defaultdict(list)
    for call in run.calls.filter(item__in=item_ids, reply__isnull=False).select_related("reply").order_by("pk"):
        calls[call.item_id].append(call)
    notes: dict[int, list[Label | SecondOpinion]] = defaultdict(list)
    for label in Label.objects.filter(entry__in=[case.entry_id for case in cases], standing=True).exclude(note=""):
        notes[label.entry_id].append(label)
    for case in cases:
        notes[case.entry_id] += [each for each in case.second_opinions if each.note]
    return [Details(items[case.item_id], calls[case.item_id], notes[case.entry_id]) for case in cases]
