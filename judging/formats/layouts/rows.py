"""An item on its way in or out, and the columns that it has in a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from judging.answers.texts import Text
from judging.errors import InputError
from judging.formats import limits
from judging.formats.faults import quote
from judging.formats.layouts.conversations import add_system_turn
from judging.formats.readers.cells import read_json, read_name, read_string
from judging.formats.readers.messages import read_text
from judging.kinds import SPECS, KindSpec
from judging.kinds.values import LETTERS, TIE
from judging.models import Batch


@dataclass(frozen=True)
class ItemRow:
    id: str
    prompt: Text
    answers: Sequence[Text]
    models: Sequence[str] = ()
    category: str = ""
    reference: str = ""
    correct: str = ""  # a lower-case letter, as answers are named everywhere
    claim: str = ""
    extra: Mapping[str, object] = field(default_factory=dict)
    system: str = ""  # cleaning makes it the prompt's first turn


def clean_row(row: ItemRow, kind: str, *, live: bool = False) -> ItemRow:
    """Return the row as it will be stored, or say why it cannot be."""
    _check_shape(row, SPECS[kind], live)
    models = [read_name(model) for model in row.models]
    cleaned = ItemRow(
        read_name(row.id),
        read_text(row.prompt),
        [read_text(answer) for answer in row.answers],
        models if any(models) else [],
        read_name(row.category),
        read_string(row.reference),
        row.correct.lower(),
        row.claim,
        {read_name(name): read_json(value) for name, value in row.extra.items()},
    )
    if not cleaned.id:
        raise InputError(_("The id is empty. Give every row an id, or leave the column out."))
    if isinstance(cleaned.prompt, str) and not cleaned.prompt.strip():
        raise InputError(_("The prompt is empty."))
    return replace(cleaned, prompt=add_system_turn(cleaned.prompt, read_string(row.system))) if row.system else cleaned


def _check_shape(row: ItemRow, spec: KindSpec, live: bool) -> None:
    size = len(row.answers)
    least, most = min(spec.sizes[0], 2) if live else spec.sizes[0], spec.sizes[-1]
    if not least <= size <= most:
        raise InputError(
            _("The number of answers or options is %(count)s, and it must be from %(least)s to %(most)s.")
            % {"count": size, "least": least, "most": most}
        )
    if row.models and len(row.models) != size:
        raise InputError(
            _("The answers number %(answers)s and the models %(models)s. Name one model for each answer.")
            % {"answers": size, "models": len(row.models)}
        )
    if row.correct.lower() not in (list(LETTERS[:size]) if spec.exact_match else [""]):
        raise InputError(_("“%(value)s” is not the letter of an option.") % {"value": quote(row.correct)})
    if row.claim not in ("", "a", "b", TIE):
        raise InputError(_("A claim is a, b or tie, not “%(value)s”.") % {"value": quote(row.claim)})
    if len(row.extra) > limits.COLUMNS:
        raise InputError(_("A row may have up to %(limit)s columns.") % {"limit": f"{limits.COLUMNS:,}"})


def item_columns(batch: Batch) -> dict[str, type]:
    """An item's own columns in an export. Other columns travel inside `extra`, which keeps their types."""
    return {"id": str, "prompt": object, **batch.spec.columns, "category": str, "reference": str, "extra": dict}
