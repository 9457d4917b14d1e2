"""The client's methods. Each says whether its request is safe to send again."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from evalsite.client.options import ItemOptions, RunOptions, Scope, UploadOptions
from evalsite.client.rows import Rows, encode
from evalsite.client.uploads import File, send_to_stream, send_upload
from evalsite.client.waiting import await_batch, await_run, check_run
from judging.remote.connection import (
    TIMEOUT_SECONDS,
    TOKEN_VARIABLE,
    URL_VARIABLE,
    Body,
    Connection,
    expecting_evalsite,
    logger,
)
from judging.remote.errors import EvalsiteError, Json
from judging.remote.gates import fetch_comparison_gate, fetch_gate, locate_comparison


class Client:
    """Calls one site. A batch is given by its name or its id, and every method returns the API's JSON.

    `timeout` is how many seconds to wait for a reply, and for an import or a run that makes no progress.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        retries: int = 6,
        timeout: float = TIMEOUT_SECONDS,
        language: str = "",
    ) -> None:
        url = os.environ.get(URL_VARIABLE, "").strip() if url is None else url
        if not url:
            raise EvalsiteError(f"Put the site's address in the environment variable {URL_VARIABLE}.")
        token = os.environ.get(TOKEN_VARIABLE, "") if token is None else token
        self._site = Connection(url, token, retries=retries, timeout=timeout, language=language)
        self._patience = timeout

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    @property
    def url(self) -> str:
        return self._site.url

    def find(self, name: str) -> Json | None:
        """The batch of this name, if there is one."""
        return self._site.find_batch(name)

    def upload(
        self,
        rows: Rows | File | Sequence[File],
        name: str | None = None,
        *,
        series: str | None = None,
        **options: Unpack[UploadOptions],
    ) -> Json:
        """Make a batch of dicts, a DataFrame, or one or more files, and return it once it is imported."""
        _check_names(options, UploadOptions)
        upload = send_upload(self._site, rows, _given(name=name, series=series, **options))
        with expecting_evalsite():
            batch = await_batch(self._site, upload, self._patience)
            if batch["skipped"]:
                logger.warning(
                    "Rows left out of “%s”: %s. %s", batch["name"], batch["skipped"], " ".join(batch["notes"])
                )
        return batch

    def judge(
        self,
        batch: str | int,
        judge: str | None = None,
        *,
        criterion: str | None = None,
        max_failed: int = 0,
        retry_failed: bool = False,
        **options: Unpack[RunOptions],
    ) -> Json:
        """Start or resume the run, wait, and return it. In a series, the judge may be left out.

        Raises RunError if the run pauses, is cancelled, stands still, or fails on more than `max_failed` items.
        With `retry_failed`, items that have failed are asked about once more.
        """
        _check_names(options, RunOptions)
        path = f"/batches/{self._site.identify(batch)}/runs"
        run = self._post(path, {"criterion": criterion}, _given(judge=judge, **options))
        with expecting_evalsite():
            run = await_run(self._site, run, self._patience)
            if retry_failed and run["state"] == "finished" and run["progress"]["failed"]:
                # Sent once: a repeat would pay a third time for the items that fail again.
                run = await_run(self._site, self.request("POST", f"/runs/{run['id']}/retry"), self._patience)
            check_run(run, options.get("pilot"), max_failed)
        return run

    def report(self, batch: str | int, *, criterion: str | None = None, judge: str | None = None) -> Json:
        """What `evalsite report --json` prints."""
        return self._site.get(f"/batches/{self._site.identify(batch)}/report", criterion=criterion, judge=judge)

    def compare(self, batch: str | int, baseline: str | int | None = None, **scope: Unpack[Scope]) -> Json:
        """The batch minus the baseline, which by default is the batch before it in its series."""
        _check_names(scope, Scope)
        path, named = locate_comparison(self._site, batch, baseline)
        return self._site.get(path, **named, **scope)

    def compare_judges(
        self, batch: str | int, judge: str, baseline_judge: str, *, criterion: str | None = None
    ) -> Json:
        """Whether `judge` agrees with people more. Its `result` is "better", "worse" or "undecided"."""
        path = f"/batches/{self._site.identify(batch)}/proof"
        return self._site.get(path, judge=judge, baseline_judge=baseline_judge, criterion=criterion)

    def gate(
        self,
        batch: str | int,
        *,
        min_rate: float | None = None,
        min_score: float | None = None,
        max_drop: float | None = None,
        baseline: str | int | None = None,
        **scope: Unpack[Scope],
    ) -> Json:
        """The decision. Read its `result`, which is "pass", "fail" or "undecided": none of the three raises."""
        bar = _choose_bar(baseline, scope, min_rate=min_rate, min_score=min_score, max_drop=max_drop)
        if max_drop is None:
            return fetch_gate(self._site, batch, **bar, **scope)
        return fetch_comparison_gate(self._site, batch, baseline, **bar, **scope)

    def goal(
        self,
        batch: str | int,
        *,
        min_rate: float | None = None,
        min_score: float | None = None,
        half_width: float | None = None,
        max_drop: float | None = None,
        baseline: str | int | None = None,
        **scope: Unpack[Scope],
    ) -> Json:
        """Have the review queue serve items until the gate with the same arguments is settled."""
        bars = {"min_rate": min_rate, "min_score": min_score, "half_width": half_width, "max_drop": max_drop}
        bar = _choose_bar(baseline, scope, **bars)
        if scope.get("judge"):
            raise EvalsiteError("A goal follows the run that the batch's page shows. Leave out judge.")
        if max_drop is not None:
            path, named = locate_comparison(self._site, batch, baseline)
            return self._post(f"{path}/goal", {**named, **scope}, bar)
        path = f"/batches/{self._site.identify(batch)}/goal"
        return self._post(path, {"criterion": scope.get("criterion")}, bar | _given(model=scope.get("model")))

    def log(self, rows: Rows, series: str, *, every: str | None = None, **options: Unpack[ItemOptions]) -> Json:
        """Add rows to a stream, whose batches are days or weeks, and return how many were `added` or `repeated`."""
        _check_names(options, ItemOptions)
        return send_to_stream(self._site, rows, {"series": series} | _given(every=every, **options))

    def request(self, method: str, path: str, json: object = None, **query: object) -> Any:
        """Call any route that takes and gives JSON, by its path under /api. Only a GET is sent again."""
        method, body = method.upper(), None if json is None else Body(encode(json))
        return self._site.send(method, path, query, body, repeatable=method == "GET")

    def _post(self, path: str, query: Mapping[str, object], fields: Json) -> Any:
        """For a route that finds what an earlier request made, and makes no second one."""
        return self._site.send("POST", path, query, Body(encode(fields)), repeatable=True)


def _given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _check_names(options: Mapping[str, object], known: type) -> None:
    """The server passes over a name that it does not know in a form or a query."""
    if unknown := [name for name in options if name not in known.__annotations__]:
        raise TypeError(f"There is no option {unknown[0]!r}. These exist: {', '.join(known.__annotations__)}.")


def _choose_bar(baseline: str | int | None, scope: Scope, **bars: float | None) -> Json:
    _check_names(scope, Scope)
    if len(bar := _given(**bars)) != 1:
        raise EvalsiteError(f"Give exactly one of {', '.join(bars)}.")
    if "max_drop" not in bar and (baseline is not None or scope.get("baseline_model")):
        raise EvalsiteError("A baseline goes with max_drop, the most that the batch may fall below it.")
    return bar
