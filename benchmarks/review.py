"""How fast the review page is as a batch grows, and whether a crowd of reviewers loses labels beside a run.

    python -m benchmarks.review --sizes 10000 100000

DATABASE_URL names a PostgreSQL server, on which a database is made and dropped; without it SQLite is used.
"""

import asyncio
import os
import re
import shutil
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median, quantiles
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit

import aiohttp
import psycopg
from playwright.sync_api import sync_playwright

from benchmarks.installation import open_installation, start_swap
from benchmarks.model_server import run_model_server
from benchmarks.servers import find_free_port, wait_until

if TYPE_CHECKING:
    from django.test import Client

    from judging.models import Batch, Criterion

EARLIER_LABELS = 1_000
_AS_A_FORM = "application/x-www-form-urlencoded"
_LEASE = re.compile(r'name="lease" value="([^"]+)"')
_TOKEN = re.compile(r'data-csrf="([^"]+)"')
# From the key event until the frame after the one that paints the next item.
_STOPWATCH = """() => {
  let pressed;
  window.delays = [];
  addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
  addEventListener("htmx:afterSwap", () =>
    requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - pressed))));
}"""


@contextmanager
def scratch_database(server_url: str) -> Iterator[str]:
    if not server_url:
        yield ""
        return
    name = f"evalsite_benchmark_{os.getpid()}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def sign_in(name: str) -> "Client":
    from django.contrib.auth import get_user_model
    from django.test import Client

    client = Client(headers={"host": "localhost"})
    client.force_login(get_user_model().objects.get_or_create(username=name, role="reviewer")[0])
    return client


def read_session(client: "Client") -> dict[str, str]:
    return {name: morsel.value for name, morsel in client.cookies.items()}


def describe(milliseconds: list[float]) -> str:
    return f"{median(milliseconds):.1f} / {quantiles(milliseconds, n=20)[-1]:.1f}"


def time_server(criterion: "Criterion", presses: int) -> list[float]:
    """Time whole requests in this process: middleware, session, label, commit, next item and its HTML."""
    client, times = sign_in("timed"), []
    response = client.post(f"/review/{criterion.pk}/")
    for _ in range(presses):
        fields = {"lease": _LEASE.findall(response.text)[0], "choice": "left"}
        start = time.perf_counter()
        response = client.post(f"/review/{criterion.pk}/label/", urlencode(fields), _AS_A_FORM)
        times.append(1000 * (time.perf_counter() - start))
    return times


def time_browser(site: str, criterion: "Criterion", presses: int) -> tuple[list[float], int]:
    """Return the delays from key to screen, and the uncompressed bytes of the page's assets."""
    cookies = read_session(sign_in("browsing"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.add_cookies([{"name": name, "value": value, "url": site} for name, value in cookies.items()])
        page.goto(f"{site}/review/{criterion.pk}/")
        page.wait_for_selector("#review[data-ready] .choices")
        page.evaluate(_STOPWATCH)
        sizes = page.evaluate("performance.getEntriesByType('resource').map(each => each.decodedBodySize)")
        for _ in range(presses):
            page.wait_for_selector("#review[data-ready]")
            page.keyboard.press("1")
        page.wait_for_selector("#review[data-ready]")
        return page.evaluate("delays"), sum(sizes)


async def label_over_http(address: str, cookies: dict[str, str], presses: int) -> list[float | None]:
    """Label with no pause for thought. Each press gives its milliseconds, or None for an error."""
    results: list[float | None] = []
    async with aiohttp.ClientSession(cookies=cookies, cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        async with session.get(address, raise_for_status=True) as response:
            headers = {"X-CSRFToken": _TOKEN.findall(await response.text())[0], "HX-Request": "true"}
        async with session.post(address, headers=headers, raise_for_status=True) as response:
            html = await response.text()
        for _ in range(presses):
            fields = {"lease": _LEASE.findall(html)[0], "choice": "left"}
            start = time.perf_counter()
            try:
                async with session.post(
                    f"{address}label/", data=fields, headers=headers, raise_for_status=True
                ) as reply:
                    html = await reply.text()
                results.append(1000 * (time.perf_counter() - start))
            except (aiohttp.ClientError, TimeoutError):
                results.append(None)
    return results


def load_with_crowd(batch: "Batch", site: str, reviewers: int, presses: int) -> str:
    """Label on a new criterion while its first run is going, so that outcomes keep joining the sample."""
    from judging.runs.control import cancel_run
    from reviews.models import Label
    from reviews.sampling.samples import set_audit_size

    criterion = batch.criteria.create(name="crowd")
    set_audit_size(criterion, batch.item_count)
    address = f"{site}/review/{criterion.pk}/"
    sessions = [read_session(sign_in(f"crowd-{number}")) for number in range(reviewers)]

    async def work() -> list[list[float | None]]:
        return await asyncio.gather(*(label_over_http(address, cookies, presses) for cookies in sessions))

    with run_model_server(0.1) as server:
        run = start_swap(criterion, f"judge for {batch.name}", server.url, 32)
        # With this head start the queue never runs dry.
        wait_until(lambda: run.outcomes.count() >= reviewers * (presses + 1), 600, "the run")
        run.refresh_from_db()
        before, start = run.concluded, time.perf_counter()
        results = [result for own in asyncio.run(work()) for result in own]
        seconds = time.perf_counter() - start
        run.refresh_from_db()
        written = run.concluded - before
        if run.has_work:
            cancel_run(run)
    times = [result for result in results if result is not None]
    stored = Label.objects.filter(entry__sample__criterion=criterion, reviewer__startswith="crowd-")
    twice = stored.count() - stored.values("entry").distinct().count()
    counts = [len(times), written, len(results) - len(times), len(times) - stored.count(), twice]
    return " | ".join([*(f"{count:,}" for count in counts), f"{len(times) / seconds:.0f}"])


def measure(size: int, site: str, reviewers: int, presses: int) -> tuple[str, str]:
    from benchmarks.seeding import analyse, seed_labels, seed_pairs, seed_run
    from reviews.sampling.samples import catch_up, set_audit_size

    criterion = seed_pairs(f"{size} pairs", size)
    seed_run(criterion)
    start = time.perf_counter()
    catch_up(criterion)
    joining = time.perf_counter() - start
    set_audit_size(criterion, size)
    seed_labels(criterion, EARLIER_LABELS)
    analyse()
    server = time_server(criterion, 10 * presses)
    screen, assets = time_browser(site, criterion, 4 * presses)
    alone = f"| {size:,} | {joining:.1f} | {describe(server)} | {describe(screen)} | {assets / 1000:.0f} |"
    return alone, f"| {size:,} | {load_with_crowd(criterion.batch, site, reviewers, presses)} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000], help="pairs in each batch")
    parser.add_argument("--reviewers", type=int, default=50)
    parser.add_argument(
        "--presses", type=int, default=30, help="labels per reviewer; four times as many in the browser"
    )
    options = parser.parse_args()
    if min(options.sizes) < (least := EARLIER_LABELS + (options.reviewers + 14) * (options.presses + 1)):
        parser.error(f"that many labels need at least {least} pairs")
    with scratch_database(os.environ.get("DATABASE_URL", "")) as url, open_installation(url) as installation:
        from judging.runs.engine import seconds_since_heartbeat

        port = find_free_port()
        installation.start("serve", f"--port={port}")
        wait_until(lambda: seconds_since_heartbeat() is not None, what="the site")
        rows = [measure(size, f"http://127.0.0.1:{port}", options.reviewers, options.presses) for size in options.sizes]
    print(f"{'PostgreSQL' if url else 'SQLite'}; times in ms are the median / the 95th percentile.\n")
    print("| Pairs | Joining the sample (s) | Label plus next (ms) | Key to screen (ms) | Assets (KB) |")
    print("|---|---|---|---|---|", *(alone for alone, _crowd in rows), sep="\n")
    print(f"\n{options.reviewers} reviewers at once, beside a run:\n")
    print("| Pairs | Labels | Outcomes written meanwhile | Errors | Lost labels | Served twice | Labels a second |")
    print("|---|---|---|---|---|---|---|", *(crowd for _alone, crowd in rows), sep="\n")


if __name__ == "__main__":
    main()
