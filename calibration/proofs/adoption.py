"""Making a proof's winner the judge of its series."""

from django.utils.translation import gettext as _

from calibration.proofs.gains import Proof
from judging.errors import InputError
from judging.models import Series
from judging.series.editing import change_series


def explain_same_judge() -> str:
    return _("Both runs have the same judge. Judge the next batch in the better way, and the series goes on with it.")


def adopt_winner(proof: Proof) -> Series:
    """Batches that have been judged keep their runs."""
    if not (series := proof.rivals.criterion.batch.series):
        raise InputError(_("This batch is in no series. Put it in one in its settings, or name the judge in each run."))
    if not proof.winner:
        raise InputError(_("Neither judge has been shown to be better, so the series keeps its judge."))
    if proof.rivals.new.judge == proof.rivals.old.judge:
        raise InputError(explain_same_judge())
    change_series(series, judge=proof.winner.judge)
    return series
