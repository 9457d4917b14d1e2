"""What to do next with a series."""

from dataclasses import replace
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from calibration.alerts.findings import AlertKind
from calibration.models import Alert
from calibration.results.advice import Step, choose_step
from calibration.results.assessment import Assessment
from calibration.results.timelines import Timeline, find_last_closed
from judging.access import MANAGE, REVIEW, VIEW
from judging.batches.scope import Scope
from judging.models import Criterion, Run, Series
from judging.runs.engine.states import CAP_HELD, CAP_REACHED
from reviews.models import Sample
from reviews.queue.status import Status, read_statuses


def link_upload(series: Series) -> str:
    return f"{reverse('upload')}?{urlencode({'series': series.name})}"


def choose_series_step(series: Series, timeline: Timeline) -> Step:
    """The newest batch's step, until that batch is done."""
    found = timeline.current_points[-1].assessment
    if found.batch.archived:
        return _open_settings(series, _("Every batch of this series is archived. Restore it to go on."))
    if series.every:
        return _choose_stream_step(series, found)
    if step := _look_into_change(found.criterion):
        return step
    status = _read_status(found.criterion)
    if status.done and found.report.has_verdicts:
        text = _("%(batch)s needs no more labels. Upload the next version when you have one.")
        return Step(text % {"batch": found.batch.name}, _("Upload the next version"), link_upload(series), MANAGE)
    return _name_batch(found, status)


def _look_into_change(criterion: Criterion) -> Step | None:
    """A comparison that asks for labels, or a fall that nobody has acknowledged, comes before the batch's own queue."""
    url, names = Scope(criterion.batch, criterion).url("versions"), {"batch": criterion.batch}
    if asking := criterion.comparisons.filter(goal=Sample.Goal.OPEN, baseline__batch__ready=True, run=None).first():
        query = {"baseline": asking.baseline.batch_id, "model": asking.model, "baseline_model": asking.baseline_model}
        text = _("The comparison of %(batch)s with its baseline waits for labels.")
        return Step(text % names, _("See what changed"), f"{url}&{urlencode(query)}", VIEW)
    falls = Alert.objects.filter(run__criterion=criterion, kind=AlertKind.RATE_DROP, state=Alert.State.OPEN)
    if "versions" not in criterion.spec.hidden_tabs and falls.exists():
        text = _("%(batch)s has an open alert about a fall. Look at the answers that got worse.")
        return Step(text % names, _("See what changed"), url, VIEW)
    return None


def _choose_stream_step(series: Series, found: Assessment) -> Step:
    run = found.run
    if run is None and not series.judge:
        return _open_settings(series, _("Choose the judge that goes through this stream's rows."))
    if run and run.state == Run.State.PAUSED and run.pause_reason not in (CAP_HELD, CAP_REACHED):
        return _name_batch(found, Status(0))
    closed = find_last_closed(found.criterion)
    if closed and (waiting := _read_status(closed).waiting):
        text = _("%(batch)s has closed. Items waiting for a label: %(count)s.")
        text %= {"batch": closed.batch, "count": waiting}
        return Step(text, _("Start reviewing"), reverse("review", args=[closed.pk]), REVIEW)
    return Step(_("The next labels are due when a period closes."), "", "", VIEW)


def _read_status(criterion: Criterion) -> Status:
    return read_statuses([criterion], join=False)[0]


def _name_batch(found: Assessment, status: Status) -> Step:
    step = choose_step(found, status)
    return replace(step, text=_("%(batch)s: %(sentence)s") % {"batch": found.batch.name, "sentence": step.text})


def _open_settings(series: Series, text: str) -> Step:
    return Step(text, _("Settings"), reverse("series-settings", args=[series.pk]), MANAGE)
