"""A comparison's changed prompts as a file, for labelling away from the review page."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.batches.lookups import find_criterion, in_pieces
from judging.errors import InputError, NotFoundError
from judging.models import Criterion
from judging.signals import log_change
from reviews.models import Comparison, ComparisonEntry, Entry, Label, Lease, Sample
from reviews.offline.draws import check_count
from reviews.offline.sheets import describe_criterion, issue_tickets, spell_line, write_lines, write_sheet
from reviews.versions.changed_prompts import (
    draw_prompts,
    enter_lacking,
    list_awaited,
    list_reserved,
    lock_comparison,
    open_comparison,
)
from reviews.versions.rivals import Rivals, open_proof
from reviews.versions.sides import Sides

Compared = Sides | Rivals

_PROMPTS_AT_ONCE = 100


@dataclass(frozen=True)
class PromptDraw:
    number: int
    size: int
    reserved: int


def draw_offline(sides: Compared, count: int, key: str = "") -> tuple[Comparison, int]:
    """Reserve the next prompts, and return the draw's number, or 0 if it is empty. The same key draws no more."""
    check_count(count)
    comparison = open_proof(sides) if isinstance(sides, Rivals) else open_comparison(sides)
    key = key and f"{count} {key}"
    with lock_comparison(comparison) as samples:
        if key and key in comparison.draw_keys:
            return comparison, comparison.draw_keys.index(key) + 1
        live = Lease.objects.filter(sample__in=samples.values(), expires_at__gt=timezone.now())
        held = set(live.values_list("entry__item", flat=True))
        chosen = [each for each in list_awaited(comparison) if held.isdisjoint((each.new_id, each.old_id))][:count]
        if comparison.goal != Sample.Goal.SETTLED:
            chosen += draw_prompts(comparison, count - len(chosen))
        if not chosen:
            return comparison, 0
        Sample.objects.filter(criterion__in=samples).update(compared=True)
        comparison.draw_keys.append(key)
        comparison.save(update_fields=["draw_keys"])
        for piece in in_pieces(each.pk for each in chosen):
            ComparisonEntry.objects.filter(pk__in=piece).update(reserved=True, number=len(comparison.draw_keys))
        log_change(gettext_noop("Drew items for offline labelling"), comparison)
    return comparison, len(comparison.draw_keys)


def check_way_back(sides: Compared, criterion_name: str | None) -> None:
    """A file of labels goes to a batch's first criterion unless another is named, so a draw must name any other."""
    if not criterion_name and any(find_criterion(each.batch) != each for each in sides.criteria):
        cause = _("Name the criterion, such as “%(name)s”, both for this draw and when you import its labels.")
        raise InputError(cause % {"name": sides.criteria[0].name})


def explain_few_prompts(comparison: Comparison) -> str:
    if comparison.goal == Sample.Goal.SETTLED:
        return _("The goal is settled, so nothing new is drawn. To go on labelling, change or remove the goal.")
    if comparison.run_id:
        return _(
            "Every other item on which the judges differ is labelled, reserved, on someone's screen or no evidence."
        )
    return _("Every other changed prompt is labelled, reserved or on someone's screen.")


def find_drawn(sides: Compared, number: int) -> Comparison:
    if (comparison := sides.find_comparison()) and 0 < number <= len(comparison.draw_keys):
        return comparison
    raise NotFoundError(_("There is no draw number %(number)s.") % {"number": number})


def list_prompt_draws(comparison: Comparison | None) -> list[PromptDraw]:
    """Those that still have prompts out, newest first."""
    if comparison is None:
        return []
    out = sorted(Counter(entry.number for entry in list_reserved(comparison)).items(), reverse=True)
    sizes = Counter(comparison.entries.filter(place__gt=0).values_list("number", flat=True))
    return [PromptDraw(number, sizes[number], reserved) for number, reserved in out]


def release_prompts(sides: Compared, number: int | None = None, count: int | None = None) -> int:
    """Give reserved prompts back to the queue: all, one draw's, or the last so many. Their labels can still come."""
    if count is not None and count < 1:
        raise InputError(_("Give back at least one item."))
    if not (comparison := sides.find_comparison() if number is None else find_drawn(sides, number)):
        return 0
    with lock_comparison(comparison):
        freed = [each.pk for each in reversed(list_reserved(comparison)) if number in (None, each.number)][:count]
        for piece in in_pieces(freed):
            ComparisonEntry.objects.filter(pk__in=piece).update(reserved=False)
        if freed:
            log_change(gettext_noop("Released reserved items"), comparison)
    return len(freed)


def write_prompts(comparison: Comparison, number: int, *, sheet: bool = False) -> Iterator[bytes]:
    """A row for each of the draw's answers that lacks a label. Only the sheet hides which version it is from."""
    sources = [comparison.criterion, comparison.baseline]
    if sheet:
        return write_sheet(sources, lambda: _list_tickets(comparison, number))
    asked = describe_criterion(comparison.criterion)
    lines = (
        spell_line(entry.sample.criterion, entry.item, compared=True)
        | asked
        | {"batch": entry.sample.criterion.batch.name}
        for piece in _list_lacking(comparison, number)
        for entry in piece
    )
    return write_lines(sources, ["batch", "id", *asked], lines)


def _list_lacking(comparison: Comparison, number: int) -> Iterator[list[Entry]]:
    drawn = comparison.entries.filter(place__gt=0, number=number).order_by("place")
    for piece in in_pieces(list(drawn) if number else [], _PROMPTS_AT_ONCE):
        with lock_comparison(comparison) as samples:
            entries = [entry for each in piece for entry in enter_lacking(comparison, samples, each)]
        yield entries


def _list_tickets(comparison: Comparison, number: int) -> Iterator[tuple[Criterion, Lease]]:
    for piece in _list_lacking(comparison, number):
        for ticket in issue_tickets(comparison.salt, piece, source=Label.Source.PICKED, comparison=comparison):
            yield ticket.entry.sample.criterion, ticket
