"""The rate that another batch's calibration gives, and whether this batch's labels bear it out."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from calibration.models import Loan
from calibration.reports.frames import Frame
from calibration.stats.borrowing import SPOT_CHECK_LABELS, rogan_gladen, spot_check
from calibration.stats.estimates import Estimate, effective_size, rescale

State = Literal["unchecked", "checked", "withdrawn", "refused"]
PERIOD_CHECK_LABELS = 10


@dataclass(frozen=True)
class Borrowed:
    batch: str
    category: str
    q1: float
    q0: float
    simulated: bool
    measured_at: datetime
    state: State
    rate: Estimate | None  # None once withdrawn, or if refused because q1 and q0 cannot explain the judge's rate
    periods: int = 0  # how many of a stream's lent together
    p_value: float = 1.0  # of the spot check


def measure_borrowed(whole: Frame, loan: Loan) -> Borrowed | None:
    """q1 and q0 correct the pairs whose answers differ. The others are added back as ties."""
    if not len(frame := whole if loan.with_equal else whole.only(~whole.equal)):
        return None
    size = effective_size(frame.scores, frame.prompts)
    rate = rogan_gladen(float(frame.scores.mean()), loan.q0, loan.q1, size, loan.m0, loan.m1)
    state: State = "unchecked" if rate else "refused"
    due = rate and frame.labelled.sum() >= min(count_check_labels(loan.periods), len(frame))
    p_value = 1.0
    if due and (check := spot_check(frame.sample, frame.scores, q0=loan.q0, q1=loan.q1, m0=loan.m0, m1=loan.m1)):
        state, rate = ("withdrawn", None) if check.withdrawn else ("checked", rate)
        p_value = check.p_value
    tied = (1 - len(frame) / len(whole)) / 2
    rate = rate and rescale(rate, tied, 1 - tied)
    terms = (loan.batch_name, loan.category, loan.q1, loan.q0, loan.simulated, loan.measured_at)
    return Borrowed(*terms, state, rate, loan.periods, p_value)


def count_check_labels(periods: int) -> int:
    """From how many labels on a loan is checked. A stream's period has only a few."""
    return PERIOD_CHECK_LABELS if periods else SPOT_CHECK_LABELS
