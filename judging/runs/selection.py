"""Which of a batch's items a run covers."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any, TypedDict

from django.db.models import BigIntegerField, Expression, ExpressionWrapper, F, Func, Q, QuerySet, TextField, Value
from django.db.models.lookups import In, IsNull
from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.kinds.orders import stable_key
from judging.models import Batch, Item, Run

_PRIME = 2**31 - 1  # The product of two numbers below it fits a 64-bit column.
_DEEPEST = 5
_ITEM_COLUMNS = {"id": "external_id", "category": "category"}


class Selection(TypedDict, total=False):
    """What `Run.selection` holds. An item must meet every part."""

    items: list[int]  # primary keys
    category: str
    where: dict[str, list[str]]  # a column, with dots for nested ones, and the values allowed
    sample: int
    seed: int
    last_lot: int  # worked out from `sample`: the highest lot that is in it
    recorded: bool  # the items that a file of verdicts named


def selected_items(run: Run) -> QuerySet[Item]:
    items = _filter_items(run.criterion.batch_id, run.selection)
    return items.filter(outcomes__run=run) if run.selection.get("recorded") else items


def _filter_items(batch_id: int, selection: Selection) -> QuerySet[Item]:
    items = Item.objects.filter(batch_id=batch_id)
    if "items" in selection:
        items = items.filter(pk__in=selection["items"])
    if "category" in selection:
        items = items.filter(category=selection["category"])
    for column, values in selection.get("where", {}).items():
        items = items.filter(reduce(or_, (Q(In(cell, values)) for cell in _read_cells(column))))
    if "last_lot" in selection:
        items = items.alias(lot=_draw_lot(selection["seed"])).filter(lot__lte=selection["last_lot"])
    return items


class _Cell(Func):
    """The text at a path in an item's extra columns. Django's key lookups would take "2024" for a list's index."""

    output_field = TextField()
    function = "jsonb_extract_path_text"

    def __init__(self, path: Sequence[str]) -> None:
        super().__init__(F("text__extra"), *map(Value, path))

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        # SQLite's own path syntax cannot spell every name, so this steps through the objects.
        (sql, _none), *steps = map(compiler.compile, self.get_source_expressions())
        for _parent in steps[1:]:
            sql = f"(SELECT value FROM json_each({sql}) WHERE key = %s AND type = 'object')"
        text = "CASE WHEN type IN ('true', 'false') THEN type ELSE CAST(value AS TEXT) END"
        return f"(SELECT {text} FROM json_each({sql}) WHERE key = %s)", [name for _sql, (name,) in steps]


def _read_cells(column: str) -> list[Expression | F]:
    """Read a column as text. A dot is either part of its name or a step into it."""
    if column in _ITEM_COLUMNS:
        return [F(_ITEM_COLUMNS[column])]
    return [_Cell(path) for path in dict.fromkeys([(column,), tuple(column.split(".", _DEEPEST))])]


def _draw_lot(seed: int) -> Expression:
    """Reshuffle the items' random keys in the database, so that a sample of any size is stored as one number."""
    factor = stable_key("factor", seed) % (_PRIME - 1) + 1
    return ExpressionWrapper(
        (F("key") % _PRIME * factor + stable_key("shift", seed) % _PRIME) % _PRIME, BigIntegerField()
    )


def check_column(batch: Batch, column: str) -> None:
    present = reduce(or_, (Q(IsNull(cell, False)) for cell in _read_cells(column)))
    if not batch.items.filter(present).exists():
        raise InputError(
            _("The batch has no column “%(column)s”. Its extra columns are: %(known)s.")
            % {"column": column, "known": ", ".join(list_columns(batch)) or _("none")}
        )


def list_columns(batch: Batch) -> list[str]:
    """Name the extra columns of the batch's first few items, with dots for nested ones."""

    def walk(cells: dict[str, object], prefix: str = "") -> Iterable[str]:
        for name, cell in cells.items():
            yield from walk(cell, f"{prefix}{name}.") if isinstance(cell, dict) else [prefix + name]

    extras = batch.items.order_by("key").values_list("text__extra", flat=True)[:20]
    return sorted({column for extra in extras for column in walk(extra)})


def make_selection(
    batch: Batch,
    category: str | None = None,
    where: Iterable[str] = (),
    sample: int | None = None,
    seed: int | None = None,
) -> Selection:
    """Check what a user typed against the batch, and draw its sample. Conditions on one column are alternatives."""
    selection: Selection = {"category": category} if category else {}
    if category and category not in batch.categories:
        raise InputError(
            _("The batch has no category “%(name)s”. Its categories are: %(known)s.")
            % {"name": category, "known": ", ".join(batch.categories[:30]) or _("none")}
        )
    for condition in where:
        column, equals, value = map(str.strip, condition.partition("="))
        if not (equals and column):
            raise InputError(_("Write the filter “%(filter)s” as column=value.") % {"filter": condition})
        values = selection.setdefault("where", {}).setdefault(column, [])
        values[:] = sorted({*values, value})
    for column in selection.get("where", {}):
        check_column(batch, column)
    if sample is None:
        if seed is not None:
            raise InputError(_("A seed picks a sample, so give the sample's size too."))
        return selection
    if sample < 1:
        raise InputError(_("A sample needs at least one item."))
    selection["sample"], selection["seed"] = sample, seed or 0
    if sample < batch.item_count:
        lots = _filter_items(batch.pk, selection).annotate(lot=_draw_lot(seed or 0)).order_by("lot")
        for last_lot in lots.values_list("lot", flat=True)[sample - 1 : sample]:
            selection["last_lot"] = last_lot
    return selection
