"""A series' figures as a chart, with the words for its marks."""

from django.utils.translation import gettext as _

from calibration.display.timeline_charts import Reading, TimelineChart, chart_timeline
from calibration.results.series_summary import list_doubts
from calibration.results.timelines import Basis, Timeline


def draw_timeline(timeline: Timeline) -> TimelineChart | None:
    readings = [
        Reading(
            place=point.place,
            name=str(point.batch.starts_on or point.batch.name),
            figure=None if point.basis == Basis.JUDGED else point.figure,
            shape=point.basis.value,
            judged=point.judged,
            doubtful=point.simulated or point.partial or point.outdated,
            breaks=bool(point.breaks),
        )
        for point in timeline.points
    ]
    return chart_timeline(readings, timeline.criterion.spec)


def write_legend(timeline: Timeline) -> list[tuple[str, str]]:
    """The styles that the chart uses, each with its meaning."""
    spec, used = timeline.criterion.spec, {point.basis for point in timeline.points}
    used |= {Basis.JUDGED for point in timeline.points if point.judged}
    names = {
        Basis.CORRECTED: spec.corrected_name,
        Basis.EXACT: spec.rate_name,
        Basis.BORROWED: _("Borrowed rate"),
        Basis.JUDGED: _("The judge alone"),
    }
    legend = [(basis.value, str(name)) for basis, name in names.items() if basis in used]
    drawn = (each for each in timeline.points if each.figure)
    doubtful = {(each.simulated, each.partial, each.outdated, each.batch.live): each for each in drawn}
    if doubts := dict.fromkeys(word for point in doubtful.values() for word in list_doubts(point)):
        legend.append(("doubtful", _("Pale and dotted: %(doubts)s") % {"doubts": _(", ").join(doubts)}))
    return legend
