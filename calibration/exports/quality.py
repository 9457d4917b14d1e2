"""How far a preference set can be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from django.utils.translation import gettext as _

from calibration.display.formatting import write_estimate
from calibration.exports.mistakes import estimate_mistakes
from calibration.exports.preferences import DROPPED, SIDES, Preferences
from calibration.reports.building import count_labels
from calibration.reports.frames import Column, Frame
from calibration.stats.arrays import Codes, Flags
from calibration.stats.estimates import Estimate
from calibration.stats.stratified import estimate_mean
from judging.kinds.values import TIE
from judging.models import ItemText
from judging.sql import streaming

_CLAIMS = [*SIDES, TIE, ""]


@dataclass(frozen=True)
class Claims:
    """The preferences that the uploaded file came with."""

    kept: int  # rows of the set for which the file has one
    upheld: int  # of those, the rows that choose what the file chose
    rate: Estimate | None  # how often people would uphold the claim, over the judged items that have one


@dataclass(frozen=True)
class Quality:
    rows: int
    by_people: int
    by_judge: int
    dropped: int
    error_rate: Estimate | None  # the share of the rows in which people would not choose `chosen`
    claims: Claims | None
    notes: list[str]


def measure_quality(preferences: Preferences) -> Quality:
    rows = int(preferences.kept.sum())
    trusted = preferences.kept & ~preferences.by_people
    by_judge = int(trusted.sum())
    error_rate = None
    if by_judge and (frame := preferences.evidence.frame):
        among_trusted = _estimate_errors(frame, trusted[preferences.ids.searchsorted(frame.ids)])
        share = by_judge / rows
        error_rate = among_trusted and Estimate(
            among_trusted.value * share, among_trusted.low * share, among_trusted.high * share
        )
    quality = Quality(
        rows, rows - by_judge, by_judge, len(preferences.ids) - rows, error_rate, _check_claims(preferences), []
    )
    return replace(quality, notes=[*_describe_rows(quality), *_describe_sources(quality, preferences)])


def _estimate_errors(frame: Frame, trusted: Flags) -> Estimate | None:
    decisive = frame.outcomes.map(SIDES.__contains__, bool)
    mistakes = frame.sample.with_values(1 - frame.support(frame.outcomes))
    return estimate_mistakes(mistakes.select(decisive), trusted[decisive])


def _check_claims(preferences: Preferences) -> Claims | None:
    claims = _read_claims(preferences)
    made = claims != _CLAIMS.index("")
    if not made.any():
        return None
    rate = None
    if frame := preferences.evidence.frame:
        places = preferences.ids.searchsorted(frame.ids)
        backed, judged = frame.support(Column(claims[places], _CLAIMS)), made[places]
        rate = estimate_mean(frame.sample.with_values(backed).select(judged))
    kept = made & (preferences.winners != DROPPED)
    return Claims(int(kept.sum()), int((claims == preferences.winners)[kept].sum()), rate)


def _read_claims(preferences: Preferences) -> Codes:
    texts = ItemText.objects.filter(item__batch=preferences.batch).exclude(claim="").values_list("pk", "claim")
    with streaming(texts, 20_000) as rows:
        found = np.fromiter(((pk, _CLAIMS.index(claim)) for pk, claim in rows), (np.intp, 2))
    claims = np.full(len(preferences.ids), _CLAIMS.index(""))
    claims[preferences.ids.searchsorted(found[:, 0])] = found[:, 1]
    return claims


def _describe_rows(quality: Quality) -> Iterator[str]:
    counts = {name: f"{getattr(quality, name):,}" for name in ("rows", "by_people", "by_judge", "dropped")}
    yield (
        _(
            "Rows kept: %(rows)s, of which people decided %(by_people)s and the judge %(by_judge)s. "
            "Dropped as tied, unsettled or not judged: %(dropped)s."
        )
        % counts
    )
    if quality.error_rate:
        yield _("Estimated error rate: people would choose otherwise, or call a tie, in %(rate)s of the rows.") % {
            "rate": write_estimate(quality.error_rate)
        }
    elif quality.by_judge:
        yield _(
            "There is no estimated error rate, because no drawn labels cover the verdicts that were kept. "
            "Label the audit in the review queue."
        )
    elif quality.rows:
        yield _("People decided every row, so the set holds no error of the judge.")


def _describe_sources(quality: Quality, preferences: Preferences) -> Iterator[str]:
    if claims := quality.claims:
        counts = {"upheld": f"{claims.upheld:,}", "kept": f"{claims.kept:,}"}
        yield _("The file's own preference stands in %(upheld)s of the %(kept)s rows that had one.") % counts
        if claims.rate:
            yield _("People would uphold the file's preference in %(rate)s of the judged items.") % {
                "rate": write_estimate(claims.rate)
            }
    run = preferences.run
    if run and quality.by_judge and run.strategy == "single":
        yield _("Each pair was judged in one order only, so no verdict was checked for consistency.")
    if (run and run.judge.simulated) or count_labels(preferences.evidence.sample).simulated:
        yield _("This rests on simulated data.")
