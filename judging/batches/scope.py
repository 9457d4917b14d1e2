"""The batch, criterion and run that a page is about."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from judging.batches.lookups import evaluations, find_judged_criterion, find_run, ready_batches
from judging.models import Batch, Criterion, Run


@dataclass(frozen=True)
class Scope:
    batch: Batch
    criterion: Criterion
    run: Run | None = None

    @property
    def query(self) -> str:
        """The query string that keeps this scope on the way to another of the batch's pages."""
        run = {"run": self.run.pk} if self.run and not self.run.is_probe else {}
        return urlencode({"criterion": self.criterion.pk} | run)

    @cached_property
    def runs(self) -> QuerySet[Run]:
        return evaluations(self.criterion)

    def url(self, name: str) -> str:
        """An alert can be a probe's, whose result is on its own page."""
        if name == "batch" and self.run and self.run.is_probe:
            return reverse("run", args=[self.run.pk])
        return f"{reverse(name, args=[self.batch.pk])}?{self.query}"


def read_scope(request: HttpRequest, batch_id: int, tab: str = "") -> Scope:
    """Read `?criterion=` and `?run=`; without them, take the defaults."""
    batch = get_object_or_404(ready_batches(), pk=batch_id)
    try:
        criterion_id, run_id = (int(request.GET.get(name) or 0) for name in ("criterion", "run"))
    except ValueError:
        raise Http404 from None
    criterion = (
        get_object_or_404(batch.criteria.all(), pk=criterion_id) if criterion_id else find_judged_criterion(batch)
    )
    if tab in criterion.spec.hidden_tabs:
        raise Http404
    run = get_object_or_404(evaluations(criterion), pk=run_id) if run_id else find_run(criterion)
    return Scope(batch, criterion, run)
