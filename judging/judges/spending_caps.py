"""Which spending caps can be kept."""

import math
from collections.abc import Sequence

from django.utils.translation import gettext as _

from judging.errors import InputError
from judging.models import Judge


def check_cap(spending_cap: float | None, judges: Sequence[Judge]) -> None:
    if spending_cap is None:
        return
    if not 0 < spending_cap < math.inf:
        raise InputError(_("The spending cap must be a number above zero."))
    if judge := find_uncounted(judges):
        cause = _(
            "The judge “%(judge)s” has no prices, so a cap would not limit it. Set its prices, or remove the cap."
        )
        raise InputError(cause % {"judge": judge})


def find_uncounted(judges: Sequence[Judge]) -> Judge | None:
    """A judge whose spending would escape a cap. Beside judges with prices, one that needs no key is taken as free."""
    unpriced = [judge for judge in judges if not judge.has_prices]
    return next((judge for judge in unpriced if judge.key_variable or len(unpriced) == len(judges)), None)
