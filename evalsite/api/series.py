"""Series: their figures over time, and their settings."""

from typing import Annotated, Any, Literal

from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Status
from ninja.pagination import paginate

from calibration.results.series_summary import (
    SeriesSummary,
    TimelineSummary,
    read_named_timeline,
    summarise_series,
    summarise_timeline,
)
from evalsite.api.auth import ADMINS, VIEWERS
from evalsite.api.conventions import Body, Paging
from judging.models import Series
from judging.series import editing
from judging.streams.configuring import configure_series

router = Router(tags=["Series"])


class SeriesSettings(Body):
    judge: str | None = Field(None, description="The name of the judge of the batches to come; empty for the last's.")
    spending_cap: float | None = Field(None, description="A stream's, for each period. Null removes it.")
    labels: int | None = Field(None, description="How many labels each period of a stream asks for.")

    @property
    def for_stream(self) -> dict[str, Any]:
        return self.model_dump(include={"spending_cap", "labels"}, exclude_unset=True)


class SeriesIn(SeriesSettings):
    name: str
    every: Literal["day", "week"] | None = Field(None, description="Makes it a stream, with a batch for each period.")


class SeriesChange(SeriesSettings):
    name: str | None = None
    archived: bool | None = Field(None, description="Archive or restore all of its batches.")


@router.get("/series", auth=VIEWERS, response=list[SeriesSummary])
@paginate(Paging)
def list_series(
    request: HttpRequest, name: Annotated[str | None, Query(description="Only the series of this name.")] = None
) -> list[SeriesSummary]:
    """Series of versions and streams, by name."""
    found = editing.list_series()
    return list(map(summarise_series, found if name is None else found.filter(name=name)))


@router.post("/series", auth=ADMINS, response=SeriesSummary)
def save_series(request: HttpRequest, body: SeriesIn) -> SeriesSummary:
    """Set up a series or a stream before its first batch, or change the settings of the one with that name."""
    with transaction.atomic():
        series = editing.create_series(body.name, body.every or "")
        configure_series(series, body.for_stream, judge=body.judge)
    return _summarise(series)


@router.get("/series/{series_id}", auth=VIEWERS, response=TimelineSummary)
def read_series(
    request: HttpRequest,
    series_id: int,
    criterion: Annotated[str, Query(description="The criterion's name. Default: the newest batch's first.")] = "",
    model: Annotated[str, Query(description="Follow this model, where batches hold several.")] = "",
) -> TimelineSummary:
    """What `evalsite series NAME --json` prints: the figures over time, oldest first."""
    series = get_object_or_404(Series, pk=series_id)
    return summarise_timeline(series, read_named_timeline(series, criterion, model))


@router.patch("/series/{series_id}", auth=ADMINS, response=SeriesSummary)
def change_series(request: HttpRequest, series_id: int, body: SeriesChange) -> SeriesSummary:
    """Make all of the changes or none. What is left out stays as it is."""
    series = get_object_or_404(Series, pk=series_id)
    configure_series(series, body.for_stream, name=body.name, judge=body.judge, archived=body.archived)
    return _summarise(series)


@router.delete("/series/{series_id}", auth=ADMINS, response={204: None})
def dissolve_series(request: HttpRequest, series_id: int) -> Status[None]:
    """Its batches stay. A stream that has periods can only be archived."""
    editing.dissolve_series(get_object_or_404(Series, pk=series_id))
    return Status(204, None)


def _summarise(series: Series) -> SeriesSummary:
    return summarise_series(get_object_or_404(editing.list_series(), pk=series.pk))
