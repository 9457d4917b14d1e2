"""Which of a batch's extra columns are context, and so shown to judge and reviewers."""

from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from judging.answers.material import find_cell
from judging.errors import InputError
from judging.formats.faults import quote
from judging.formats.readers.columns import list_columns, simplify
from judging.models import Batch
from judging.signals import context_changed, log_change
from judging.sql import streaming

_USUAL = {"context", "contexts", "retrievedcontexts", "retrievalcontext", "passage", "documents", "tools"}


def find_usual_context(columns: Iterable[str]) -> list[str]:
    return [column for column in columns if simplify(column) in _USUAL]


def choose_context(
    current: Sequence[str], columns: Sequence[str], shown: Sequence[str], hidden: Sequence[str]
) -> list[str]:
    """Add to the current context and take from it. A name with dots may be a path into one of the columns."""
    added, taken = ([_find_column(name, columns) for name in names] for names in (shown, hidden))
    if both := set(added) & set(taken):
        raise InputError(_("“%(name)s” cannot be both context and hidden.") % {"name": quote(min(both))})
    return [column for column in dict.fromkeys([*current, *added]) if column not in taken]


def _find_column(name: str, columns: Sequence[str]) -> str:
    if name in columns:
        return name
    head, dot, path = name.partition(".")
    for wanted, rest in [(name, ""), (head, dot + path)]:
        if alike := next((column for column in columns if simplify(column) == simplify(wanted)), None):
            return alike + rest
    raise _refuse(name, columns)


def _refuse(name: str, columns: Sequence[str]) -> InputError:
    cause = _("“%(name)s” is not one of the columns that can be context. Those are: %(columns)s.")
    return InputError(cause % {"name": quote(name), "columns": list_columns(columns) or _("none")})


def check_paths(batch: Batch, context: Sequence[str]) -> None:
    for path in set(context) - set(batch.extra_columns):
        with streaming(batch.items.values_list("text__extra", flat=True)) as extras:
            if all(find_cell(extra, path) is None for extra in extras):
                raise _refuse(path, batch.extra_columns)


def change_context(batch: Batch, shown: Sequence[str], hidden: Sequence[str]) -> None:
    """Reviewers get it at once, and the judge from the next run on."""
    context = choose_context(batch.context_columns, batch.extra_columns, shown, hidden)
    if context != batch.context_columns:
        check_paths(batch, context)
        batch.context_columns = context
        batch.save(update_fields=["context_columns"])
        log_change(gettext_noop("Changed a batch’s context"), batch)
        context_changed.send(None, batch=batch)


def describe_columns(shown: Sequence[str], metadata: Sequence[str]) -> str:
    sentences = [
        (_("Shown to the judge and reviewers: %(columns)s."), shown),
        (_("Kept as metadata, which neither sees: %(columns)s."), metadata),
    ]
    return " ".join(sentence % {"columns": list_columns(columns)} for sentence, columns in sentences if columns)
