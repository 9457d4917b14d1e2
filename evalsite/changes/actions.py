"""What the log calls actions and things. An action is stored in English and translated when it is shown."""

from collections.abc import Iterable

from django.db.models import Model
from django.utils.translation import gettext_noop as _

from calibration.models import Alert
from evalsite.accounts.models import Link, Token, User
from judging.models import Batch, Criterion, Judge, Run, Upload
from judging.models.batches import DEFAULT_CRITERION

# Labels are their own append-only log, as live calls are, and both must be fast.
UNWATCHED = {"review-label", "review-undo", "api:pick_best"}

# Each action's routes and commands. A second word is a button, flag or choice that tells one route's actions apart.
# An API path has the name of its first method, so a write can go by a reading function's name.
_ACTIONS = {
    _("Signed in"): ["login", "oidc-return"],
    _("Used a one-time link"): ["link"],
    _("Changed their password"): ["password"],
    _("Made an API token"): ["token-new", "evalsite:token"],
    _("Revoked an API token"): ["token-revoke", "evalsite:token revoke"],
    _("Made an invitation"): ["invite"],
    _("Made a password link"): ["person-reset", "evalsite:signin reset"],
    _("Made a sign-in link"): ["evalsite:signin"],
    _("Revoked a link"): ["link-revoke"],
    _("Created an account"): ["evalsite:adduser"],
    _("Changed a role"): ["person-role"],
    _("Deactivated an account"): ["person-deactivate"],
    _("Reactivated an account"): ["person-reactivate"],
    _("Uploaded files"): ["upload"],
    _("Changed how an upload is read"): ["upload-preview"],
    _("Discarded an upload"): ["upload-discard"],
    _("Imported a batch"): ["upload-preview import", "evalsite:upload", "api:upload"],
    _("Changed a batch"): ["batch-settings"],
    _("Deleted a batch"): ["batch-delete", "api:read_batch"],
    _("Added a criterion"): ["batch-settings new", "evalsite:addcriterion", "api:add_criterion"],
    _("Changed a criterion"): ["batch-settings criterion"],
    _("Saved a judge"): ["judge-new", "judge-edit", "evalsite:addjudge", "api:list_judges"],
    _("Started a run"): ["run-new", "evalsite:judge", "api:list_runs"],
    _("Imported verdicts"): ["run-import", "evalsite:judge verdicts", "api:record_verdicts"],
    _("Paused a run"): ["run-pause", "evalsite:run pause", "api:pause_run"],
    _("Resumed a run"): ["run-resume", "evalsite:run resume", "api:resume_run"],
    _("Cancelled a run"): ["run-cancel", "evalsite:run cancel", "api:cancel_run"],
    _("Retried a run’s failed items"): ["run-retry", "evalsite:run retry", "api:retry_run"],
    _("Changed a queue’s settings"): ["labelling-settings"],
    _("Drew items for offline labelling"): ["labelling-draw", "evalsite:draw", "api:draw"],
    _("Released reserved items"): ["labelling-release", "evalsite:draw release", "api:release"],
    _("Imported labels"): ["labelling-import", "evalsite:label", "api:import_labels"],
    _("Assigned reviewers"): ["labelling-assign"],
    _("Resized the audit"): ["plan-labels"],
    _("Changed how the rate is estimated"): ["adjust"],
    _("Borrowed a calibration"): ["borrow", "evalsite:borrow", "api:borrow"],
    _("Changed the drift checks"): ["watch"],
    _("Started a drift check"): ["watch now"],
    _("Acknowledged an alert"): ["alert-acknowledge", "api:acknowledge_alert"],
}
ACTIONS = {route: action for action, routes in _ACTIONS.items() for route in routes}

# The arguments of routes and commands that name a thing, with the field that each gives.
ARGUMENTS: dict[str, tuple[type[Model], str]] = {
    "alert_id": (Alert, "pk"),
    "batch": (Batch, "name"),
    "batch_id": (Batch, "pk"),
    "judge_id": (Judge, "pk"),
    "link_id": (Link, "pk"),
    "run": (Run, "pk"),
    "run_id": (Run, "pk"),
    "token_id": (Token, "pk"),
    "upload_id": (Upload, "pk"),
    "user_id": (User, "pk"),
    "username": (User, "username__iexact"),
}


def word_action(route: str, choices: Iterable[str]) -> str:
    """A route that has no wording is logged under its own name."""
    return next(filter(None, (ACTIONS.get(f"{route} {choice}") for choice in choices)), ACTIONS.get(route, route))


def name_of(thing: Model) -> str:
    """Empty for the rows that people have no name for."""
    match thing:
        case Batch(ready=True) | Judge() | Token() | Upload():
            return str(thing)
        case Criterion():
            return "" if thing.name == DEFAULT_CRITERION else thing.name
        case Run():
            return " · ".join(filter(None, [thing.criterion.batch.name, name_of(thing.criterion), str(thing)]))
        case Alert():
            return f"{name_of(thing.run)} · {thing.kind}"
        case User():
            return f"{thing.username} ({thing.role})"
        case Link():
            return name_of(thing.user) if thing.user else " · ".join(filter(None, [thing.note, thing.role]))
    return ""
