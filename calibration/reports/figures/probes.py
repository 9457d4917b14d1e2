"""How far a probe has moved a judge's verdicts."""

from dataclasses import dataclass

from calibration.stats.bias import probe_shift
from calibration.stats.estimates import Estimate, rescale
from judging.kinds.values import FAILED
from judging.models import Run


@dataclass(frozen=True)
class ProbeResult:
    run: int
    shift: Estimate | None  # toward the change, in the criterion's units
    items: int  # with a verdict from both calls; the shift rests on these alone
    toward: int  # of those, the ones whose verdict moved toward the change
    away: int
    skipped: int  # the probe could not change them, or their answers are equal
    failed: int


def measure_probe(probe: Run) -> ProbeResult:
    rows = list(probe.outcomes.values_list("value", "trail", "score", "item__prompt_key"))
    counted = [(score, prompt) for value, trail, score, prompt in rows if trail and value != FAILED]
    scores, failed = [score for score, _prompt in counted], sum(row[0] == FAILED for row in rows)
    shift = probe_shift(scores, [prompt for _score, prompt in counted])
    return ProbeResult(
        run=probe.pk,
        shift=shift and rescale(shift, 0, probe.criterion.spec.length),
        items=len(scores),
        toward=sum(score > 0.5 for score in scores),
        away=sum(score < 0.5 for score in scores),
        skipped=len(rows) - len(scores) - failed,
        failed=failed,
    )
