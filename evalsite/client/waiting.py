"""Waiting for a worker, for as long as it makes progress."""

import time
from collections.abc import Callable

from judging.remote.connection import Connection, logger
from judging.remote.errors import ApiError, EvalsiteError, Json, RunError

_FIRST_POLL_SECONDS = 0.1
_LONGEST_POLL_SECONDS = 2.0
_NO_WORKER = "Check that a worker is running: the site's /health/ says."


def _poll(site: Connection, path: str, seen: Json, read_progress: Callable[[Json], object], patience: float) -> Json:
    """Return the last reply, once its progress is None or has stood still for `patience` seconds."""
    pause, moved_at = _FIRST_POLL_SECONDS, time.monotonic()
    while (before := read_progress(seen)) is not None and time.monotonic() - moved_at < patience:
        time.sleep(pause)
        pause, seen = min(pause * 1.5, _LONGEST_POLL_SECONDS), site.get(path)
        if read_progress(seen) != before:
            moved_at = time.monotonic()
            logger.info("%s: %s", path, read_progress(seen) or seen["state"])
    return seen


def _describe_import(upload: Json) -> str | None:
    return None if upload["state"] in ("done", "failed") else f"{upload['state']}, {upload['progress']:.1%}"


def await_batch(site: Connection, upload: Json, patience: float) -> Json:
    upload = _poll(site, f"/uploads/{upload.get('id')}", upload, _describe_import, patience)
    if upload["state"] == "failed":
        raise ApiError.answered(400, upload["error"])  # as a small file's would be
    if upload["state"] != "done":
        raise EvalsiteError(f"The import has made no progress for {patience:g} seconds, and still waits. {_NO_WORKER}")
    if upload.get("delivered"):
        raise EvalsiteError("The series is a stream, so the rows joined its periods and made no batch. Use log.")
    if upload["batch"] is None:
        raise ApiError("The batch was deleted after its import.", 404)
    return upload["batch"]


def _has_work(run: Json) -> bool:
    """The run of a batch that still grows never finishes."""
    return run["state"] == "running" and run["progress"]["concluded"] < run["progress"]["total"]


def _describe_run(run: Json) -> str | None:
    counts = "{concluded:,} of {total:,} items, {calls_made:,} calls"
    return counts.format(**run["progress"]) if _has_work(run) else None


def await_run(site: Connection, run: Json, patience: float) -> Json:
    return _poll(site, f"/runs/{run['id']}", run, _describe_run, patience)


def check_run(run: Json, pilot: int | None, max_failed: int) -> None:
    """Raise, unless the run has done what was asked."""
    progress = run["progress"]
    name, count = f"Run {run['id']}", f"{progress['concluded']:,} of {progress['total']:,} items"
    if _has_work(run):
        cause = " ".join(progress["waiting_for"]) or _NO_WORKER
        raise RunError(f"{name} has stood still at {count}. It is not cancelled, and may go on. {cause}", run)
    if run["state"] == "cancelled":
        raise RunError(f"{name} was cancelled after {count}.", run)
    if run["state"] == "paused" and not (pilot and progress["concluded"] >= pilot):
        reason = progress["pause_reason"] or "Calling judge again resumes it."
        raise RunError(f"{name} is paused after {count}. {reason}", run)
    if progress["failed"] > max_failed or 0 < progress["failed"] == progress["concluded"]:
        causes = "".join(f"\n{each['items']:,} failed: {each['message']}" for each in run["errors"])
        advice = "Pass retry_failed=True to ask again, or max_failed to accept some."
        raise RunError(f"{name} failed on {progress['failed']:,} of {progress['total']:,} items. {advice}{causes}", run)
