"""Whether a version has dropped by more than is allowed."""

from django.utils.translation import gettext as _

from calibration.stats.sequential import Result
from calibration.versions.measuring import Measurement
from judging.errors import InputError
from judging.kinds import KindSpec


def check_drop(spec: KindSpec, max_drop: float) -> None:
    if not 0 <= max_drop < spec.length:
        cause = _("The largest drop allowed is from 0 to under %(most)s, such as %(usual)s for %(points)s.")
        usual = suggest_drop(spec)
        raise InputError(
            cause % {"most": f"{spec.length:g}", "usual": f"{usual:g}", "points": spec.write_points(usual)}
        )


def suggest_drop(spec: KindSpec) -> float:
    return round(spec.length / 20, 2)


def decide_drop(found: Measurement, max_drop: float) -> Result:
    """Only people's labels count, and the share of the answers that have not changed."""
    if found.anytime and found.anytime.low >= -max_drop:
        return "undecided" if found.matching.lacks_many else "pass"
    return "fail" if found.anytime and found.anytime.high < -max_drop else "undecided"


def explain_lack() -> str:
    return _("Over a fifth of the baseline has no match, so the gate cannot pass. Upload the same prompts in both.")
