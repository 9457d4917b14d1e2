"""Making batches and changing their settings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.answers.material import are_equal, show_answer
from judging.batches.bulk_insert import NewItem, insert_items, pack_row, refresh_statistics
from judging.batches.context import find_usual_context
from judging.batches.deletion import hidden_name, purge_batch
from judging.batches.lookups import ready_batches
from judging.errors import InputError, NotFoundError
from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.layouts.rows import ItemRow, clean_row
from judging.kinds import SPECS, KindSpec
from judging.models import Batch, Criterion, Item, Run
from judging.signals import log_change

_ROWS_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 4_000_000
_SEED_CHARACTERS = 64


@dataclass
class _Contents:
    """What is known of a batch's items once they have all gone by. The dictionaries are ordered sets."""

    count: int = 0
    digest: blake2b = field(default_factory=lambda: blake2b(digest_size=32))
    models: dict[str, None] = field(default_factory=dict)
    categories: dict[str, None] = field(default_factory=dict)
    columns: dict[str, None] = field(default_factory=dict)
    equal: int = 0  # pairs
    thoughtful: int = 0  # answers whose thinking is left out

    def add(self, row: ItemRow) -> None:
        self.count += 1
        self.models.update(dict.fromkeys(filter(None, row.models)))
        if len(self.models) > limits.MODELS:
            raise InputError(_("A batch may name up to %(limit)s models.") % {"limit": f"{limits.MODELS:,}"})
        if row.category and len(self.categories) < limits.CATEGORIES:
            self.categories[row.category] = None
        if len(self.columns) < limits.COLUMNS:
            self.columns.update(dict.fromkeys(row.extra))

    def pack(self, rows: Iterable[ItemRow], spec: KindSpec, keeps_thinking: bool) -> Iterator[list[NewItem]]:
        """Yield the rows in pieces that each make one short transaction."""
        piece: list[NewItem] = []
        size = 0
        for row in rows:
            packed = pack_row(row)
            spelled = "\0".join((*packed, "")).encode()
            self.add(row)
            self.digest.update(spelled)
            equal = spec.has_sides and are_equal(row.answers, keeps_thinking)
            self.equal += equal
            if "think" in packed.answers and not (keeps_thinking or spec.exact_match):
                self.thoughtful += sum(show_answer(answer, False) != answer for answer in row.answers)
            piece.append(NewItem(len(row.answers), equal, packed))
            size += len(spelled)
            if len(piece) == _ROWS_AT_ONCE or size > _CHARACTERS_AT_ONCE:
                yield piece
                piece, size = [], 0
        if piece:
            yield piece

    def describe(self, batch: Batch) -> None:
        batch.item_count = self.count
        batch.model_names = list(self.models)
        batch.categories = sorted(self.categories)
        batch.extra_columns = list(self.columns)

    def write_notes(self) -> list[str]:
        notes = [
            (_("Pairs of equal answers, which are ties and need no call or label: %(count)s."), self.equal),
            (
                _("Answers whose thinking is stored, but left out for the judge and reviewers: %(count)s."),
                self.thoughtful,
            ),
        ]
        return [note % {"count": f"{count:,}"} for note, count in notes if count]


def clean_name(name: str, length: int = 200) -> str:
    name = name.strip()
    if not name or len(name) > length or any(ord(character) < 32 for character in name):
        raise InputError(_("A name needs 1 to %(limit)s characters, on one line.") % {"limit": length})
    return name


def make_seed(name: str) -> str:
    return blake2b(name.encode(), digest_size=8).hexdigest()


def create_batch(
    name: str, kind: str, rows: Iterable[ItemRow], *, subject: str = "", seed: str = "", live: bool = False
) -> Batch:
    """Make a batch of rows that come from code. Those from files go through importing.import_batch."""
    cleaned = (clean_row(row, kind, live=live) for row in rows)
    return store_batch(name, kind, cleaned, subject=subject, seed=seed, live=live)


def store_batch(
    name: str,
    kind: str,
    rows: Iterable[ItemRow],
    *,
    subject: str = "",
    seed: str = "",
    live: bool = False,
    keeps_thinking: bool = False,
    prepare: Callable[[Batch], None] = lambda batch: None,
    announce: Callable[[Batch], None] = lambda batch: None,
) -> Batch:
    """Store all of the clean rows or none. If the name already holds these very items, return that batch.

    `prepare` gets a new batch whole but still hidden, and may set its fields. `announce` runs in the transaction that
    makes it visible.
    """
    name = clean_name(name)
    if len(seed) > _SEED_CHARACTERS:
        raise InputError(_("A seed may have up to %(limit)s characters.") % {"limit": _SEED_CHARACTERS})
    contents = _Contents()
    pieces = contents.pack(rows, SPECS[kind], keeps_thinking)
    if not ready_batches().filter(name=name).exists():
        batch = Batch.objects.create(
            name=hidden_name(),
            kind=kind,
            seed=seed or make_seed(name),
            live=live,
            keeps_thinking=keeps_thinking,
            touched_at=timezone.now(),
        )
        try:
            _fill(batch, pieces)
            if contents.count > _ROWS_AT_ONCE:
                refresh_statistics()
            _complete(batch, subject, contents)
            prepare(batch)
            if _publish(batch, name, announce):
                return batch
        finally:
            purge_batch(batch.pk)  # spares a batch that is ready
    for _piece in pieces:
        pass
    same = ready_batches().filter(name=name, kind=kind, live=live)
    if twin := (same if live and not contents.count else same.filter(digest=contents.digest.hexdigest())).first():
        if twin.keeps_thinking != keeps_thinking:
            cause = _("“%(name)s” holds these items, but treats their thinking the other way. Choose another name.")
            raise InputError(cause % {"name": name})
        if seed not in ("", twin.seed):
            cause = _("“%(name)s” holds these items, but with another seed. Choose another name.")
            raise InputError(cause % {"name": name})
        return twin if subject in ("", twin.subject) else change_batch(twin, name, subject)
    raise InputError(
        _("A batch called “%(name)s” already holds other items. Choose another name, or delete that batch first.")
        % {"name": name}
    )


def hold_batch(batch: Batch) -> None:
    """Keep a hidden batch from being cleared away as abandoned."""
    if not Batch.objects.filter(pk=batch.pk, name=batch.name).update(touched_at=timezone.now()):
        raise InputError(_("The import stood still for so long that it was cleared away. Start it again."))


def _fill(batch: Batch, pieces: Iterable[Sequence[NewItem]]) -> None:
    for piece in pieces:
        try:
            with transaction.atomic():
                hold_batch(batch)
                insert_items(batch, piece)
        except IntegrityError:
            raise InputError(_("Two items have the same id. Give each its own.")) from None


def _complete(batch: Batch, subject: str, contents: _Contents) -> None:
    if not contents.count and not batch.live:
        raise InputError(_("There are no items to store."))
    contents.describe(batch)
    batch.digest, batch.notes = contents.digest.hexdigest(), contents.write_notes()
    batch.context_columns = find_usual_context(batch.extra_columns)
    batch.subject = _check_subject(batch, subject) or _default_subject(batch)
    with transaction.atomic():
        hold_batch(batch)
        Criterion.objects.create(batch=batch)


def _publish(batch: Batch, name: str, announce: Callable[[Batch], None]) -> bool:
    """Make the batch visible, unless another import took the name meanwhile."""
    try:
        with transaction.atomic():
            hold_batch(batch)
            batch.name, batch.ready = name, True
            batch.save()
            announce(batch)
    except IntegrityError:
        return False
    return True


def subject_choices(batch: Batch) -> list[str]:
    """The models that take part in every item, so that the batch's rate can be theirs."""
    if not batch.spec.has_rate or len(batch.model_names) not in batch.spec.sizes:
        return []
    lineups = [Item(lineup=text).model_names for text in batch.items.values_list("lineup", flat=True).distinct()]
    return [model for model in batch.model_names if all(lineup.count(model) == 1 for lineup in lineups)]


def _default_subject(batch: Batch) -> str:
    return next(iter(subject_choices(batch)), "")


def _check_subject(batch: Batch, subject: str) -> str:
    if subject and subject not in subject_choices(batch):
        raise InputError(
            _(
                "“%(name)s” cannot be the subject. It must be on one side of every pair in a batch of two models, "
                "or the only model of a batch of single answers. This batch's models: %(models)s."
            )
            % {"name": quote(subject), "models": quote(", ".join(batch.model_names), 300) or _("none")}
        )
    return subject


def change_batch(batch: Batch, name: str, subject: str) -> Batch:
    """Rename the batch, and set whose rate is reported. An empty subject is side A."""
    name = clean_name(name)
    if subject != batch.subject:
        _check_subject(batch, subject)
    try:
        with transaction.atomic():
            stored = ready_batches().select_for_update(no_key=True).filter(pk=batch.pk).first()
            if stored is None:
                raise NotFoundError(_("The batch has been deleted."))
            if subject != stored.subject and is_subject_fixed(stored):
                raise InputError(
                    _("The subject cannot change once the batch has a run. Name the model when you run the gate.")
                )
            log_change(gettext_noop("Changed a batch"), name if name == stored.name else f"{stored.name} → {name}")
            stored.name, stored.subject = name, subject
            stored.save(update_fields=["name", "subject"])
    except IntegrityError:
        raise InputError(_("Another batch is called “%(name)s”. Choose another name.") % {"name": name}) from None
    return stored


def archive_batch(batch: Batch, archived: bool = True) -> None:
    if ready_batches().filter(pk=batch.pk, archived=not archived).update(archived=archived):
        log_change(gettext_noop("Archived a batch") if archived else gettext_noop("Restored a batch"), batch)
    batch.archived = archived


def is_subject_fixed(batch: Batch) -> bool:
    """A sample's strata are wins and losses of the subject, and they are frozen with the first outcomes."""
    return batch.spec.has_sides and Run.objects.filter(criterion__batch=batch).exists()


def add_item(batch: Batch, row: ItemRow) -> Item:
    """Add one item to a live batch."""
    row = clean_row(row, batch.kind, live=True)
    with transaction.atomic():
        locked = ready_batches().select_for_update(no_key=True).filter(pk=batch.pk, live=True).first()
        if locked is None:
            raise InputError(_("Items can be added only to a live batch."))
        if locked.items.filter(key=locked.key_of(row.id)).exists():
            raise InputError(_("The batch already has an item with the id “%(id)s”.") % {"id": quote(row.id)})
        [pk] = append_rows(locked, [row])
        grown = ["item_count", "model_names", "categories", "extra_columns"]
        locked.save(update_fields=grown)
        vars(batch).update({name: getattr(locked, name) for name in grown})
    return Item.objects.select_related("text").get(pk=pk)


def append_rows(batch: Batch, rows: Iterable[ItemRow]) -> list[int]:
    """Add clean rows to a batch that the caller has locked and will save. Return their items' primary keys."""
    contents = _Contents(
        batch.item_count,
        models=dict.fromkeys(batch.model_names),
        categories=dict.fromkeys(batch.categories),
        columns=dict.fromkeys(batch.extra_columns),
    )
    keys = [pk for piece in contents.pack(rows, batch.spec, batch.keeps_thinking) for pk in insert_items(batch, piece)]
    contents.describe(batch)
    return keys
