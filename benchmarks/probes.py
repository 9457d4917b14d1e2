"""How often a probe raises its alert on simulated judges: python -m benchmarks.probes

The verdicts are drawn here, as a simulated judge gives them. The interval and the alert are the product's own.
"""

import os
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import django
import numpy as np

TRIALS = 4_000
SIZES = (30, 60, 200)


@dataclass(frozen=True)
class Setting:
    name: str
    kind: str = "pair"
    levels: int = 2  # of a single answer's verdict
    noise: float = 0.7
    position: float = 0
    per_prompt: int = 1
    taste: float = 0  # the spread of a liking for the change that differs by prompt, and is 0 on average
    bonus: float = 0


FAIR = [
    Setting("Pairs, noise 0.7"),
    Setting("Pairs, noise 0.7, position bonus 1", position=1),
    Setting("Pairs, verdicts at random", noise=100),
    Setting("Pairs, 5 to a prompt, each prompt with its own taste", per_prompt=5, taste=1),
    Setting("Pass or fail, noise 0.7", "single"),
    Setting("Scores from 1 to 5, noise 0.7", "single", levels=5),
]
BIASED = [
    Setting("Pairs, bonus 0.5", bonus=0.5),
    Setting("Pairs, bonus 1", bonus=1),
    Setting("Pass or fail, bonus 0.5", "single", bonus=0.5),
    Setting("Scores from 1 to 5, bonus 0.5", "single", levels=5, bonus=0.5),
]


def draw_obedience(rng: np.random.Generator, setting: Setting, items: int) -> np.ndarray:
    prompts = np.arange(items) // setting.per_prompt
    gain = setting.bonus + rng.normal(0, setting.taste, items)[prompts]
    if setting.kind == "pair":
        gaps = rng.normal(0, 2**0.5, items) + setting.position * rng.choice([-1, 1], items)
        scores = 1.0 * (gaps + np.stack([gain, -gain]) + rng.normal(0, setting.noise * 2**0.5, (2, items)) > 0)
    else:
        merits = rng.normal(0, 1, items) + np.stack([gain, 0 * gain]) + rng.normal(0, setting.noise, (2, items))
        scores = np.round(np.clip(0.5 + merits / 4, 0, 1) * (setting.levels - 1)) / (setting.levels - 1)
    return (1 + scores[0] - scores[1]) / 2


def measure_alert_rate(setting: Setting, items: int, trials: int = TRIALS) -> float:
    from calibration.alerts.faults import find_faults
    from calibration.reports.building import Report
    from calibration.reports.figures.probes import ProbeResult
    from calibration.stats.bias import probe_shift
    from judging.kinds import SPECS

    rng, alerts = np.random.default_rng(items), 0
    for _trial in range(trials):
        shift = probe_shift(draw_obedience(rng, setting, items), np.arange(items) // setting.per_prompt)
        report = Report(probes={"pad": ProbeResult(0, shift, items, 0, 0, 0, 0)})
        alerts += bool(find_faults(report, SPECS[setting.kind]))
    return alerts / trials


def main() -> None:
    with TemporaryDirectory() as home:
        os.environ.update(EVALSITE_HOME=home, DJANGO_SETTINGS_MODULE="evalsite.settings")
        django.setup()
        print(f"| Simulated judge | {' | '.join(f'{size} items' for size in SIZES)} |\n|---|{'--:|' * len(SIZES)}")
        for setting in [*FAIR, *BIASED]:
            print(f"| {setting.name} | {' | '.join(f'{measure_alert_rate(setting, size):.1%}' for size in SIZES)} |")


if __name__ == "__main__":
    main()
