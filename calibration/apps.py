from typing import Any

from django.apps import AppConfig

from judging.signals import probe_read, run_stopped
from reviews.signals import comparison_due, goal_due, labels_imported


class CalibrationConfig(AppConfig):
    name = "calibration"

    def ready(self) -> None:
        run_stopped.connect(_update_criterion)
        run_stopped.connect(_wake_suggestions)
        probe_read.connect(_describe_probe)
        labels_imported.connect(_update_criterion)
        goal_due.connect(_update_goal)
        comparison_due.connect(_update_comparison_goal)


def _update_criterion(criterion_id: int, **details: Any) -> None:
    """Someone who works by commands alone has no worker to do this."""
    # Imported late: SciPy would slow the start of every command.
    from calibration.results.updates import update_criterion

    update_criterion(criterion_id)


def _wake_suggestions(criterion_id: int, **details: Any) -> None:
    from calibration.suggestions.steering import wake_running

    wake_running(base__criterion=criterion_id)


def _describe_probe(run: Any, **details: Any) -> str:
    from calibration.results.probes import write_lines

    return "\n".join(write_lines(run))


def _update_goal(criterion_id: int, **details: Any) -> None:
    from calibration.results.updates import update_small_goal

    update_small_goal(criterion_id)


def _update_comparison_goal(comparison_id: int, **details: Any) -> None:
    from calibration.versions.comparison_goals import check_small_goal

    check_small_goal(comparison_id)
