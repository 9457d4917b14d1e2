"""Asking a judge for a score on a scale."""

from collections.abc import Sequence

from judging.kinds.asking import Asking
from judging.kinds.scales import Scale, nearest_level


class ScoreAsking(Asking):
    scale: Scale

    def simulate_verdict(self, merits: Sequence[float], tie_margin: float) -> str:
        return str(nearest_level(self.scale.score_at(min(1.0, max(0.0, 0.5 + merits[0] / 4)))))
