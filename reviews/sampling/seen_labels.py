"""Labels that a judge's author could have seen. A judge fitted to them agrees with them more than with the rest."""

from datetime import datetime

from django.db.models import Min, QuerySet

from judging.models import Provider, Run
from reviews.models import Entry, Sample


def find_seen_entries(sample: Sample, run: Run) -> QuerySet[Entry]:
    """Those with a label from before the run's judge was written. Held-out labels too: exports and files show them."""
    if (written := _find_writing_time(run)) is None:
        return sample.entries.none()
    return sample.entries.filter(labelled=True, labels__created_at__lt=written)


def _find_writing_time(run: Run) -> datetime | None:
    """The latest moment at which someone may have shaped the run's verdicts; None for the built-in prompt as it is."""
    if run.judge.provider == Provider.RECORDED:
        return run.created_at
    times = []
    if run.guidelines and run.criterion.revised_at:
        times.append(min(run.criterion.revised_at, run.created_at))
    for judge in filter(None, [run.judge, run.second_judge, *run.panel.all()]):
        if judge.parameters.get("prompt"):  # A version can be edited until its first run.
            times.append(min(judge.runs.aggregate(first=Min("created_at"))["first"] or run.created_at, run.created_at))
    return max(times, default=None)
