import io
import re
import subprocess
from html import unescape

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from calibration.display.formatting import write_estimate, write_interval
from calibration.results.assessment import assess
from calibration.views import exports
from judging.batches.lookups import find_run
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.versions import save_judge
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.exports import export_bytes, give_labels, make_plain_pairs, parse, record_outcomes
from tests.support.runs import judge_batch
from tests.support.workers import EVALSITE, site_environment

pytestmark = pytest.mark.django_db


@pytest.fixture
def criterion():
    criterion = record_outcomes(make_pairs(), {n: "ab"[n % 2] for n in range(1, 41)})
    give_labels(criterion, {n: "a" if n % 4 else "b" for n in range(1, 21)}, sampling="random")
    return criterion


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("make", "files"), [(make_pairs, 12), (make_singles, 10), (make_rankings, 10), (make_choices, 7)]
)
def test_every_link_on_the_tab_gives_a_file(admin_client, make, files):
    batch = make(count=8)
    judge_batch(batch, save_judge("sim", provider="simulated"))
    page = admin_client.get(reverse("exports", args=[batch.pk])).text
    links = re.findall(r'href="([^"]*/download/[^"]*)"', page)
    assert len(links) == files
    for link in links:
        response = admin_client.get(unescape(link))
        assert response.streaming and response["Content-Disposition"].startswith(f'attachment; filename="{batch.name}-')
        content = response.getvalue()
        if "content=labels" in link:
            assert parse(content, re.search(r"format=(\w+)", link)[1]) == []
        else:
            assert content, link


def test_the_tab_states_the_error_rate_and_waits_to_be_asked_on_a_large_batch(admin_client, criterion, monkeypatch):
    url = reverse("exports", args=[criterion.batch_id])
    assert "Estimated error rate: people" in admin_client.get(url).text
    monkeypatch.setattr(exports, "INLINE_ITEMS", 10)
    assert "Estimated error rate: people" not in admin_client.get(url).text
    assert "Estimated error rate: people" in admin_client.get(url, {"measure": 1}).text


def test_a_refused_download_says_why_on_the_tab(admin_client):
    url = reverse("download", args=[make_pairs().pk])
    assert "there are no calls" in admin_client.get(url, {"content": "calls"}, follow=True).text
    assert "There is no export “&lt;b&gt;”" in admin_client.get(url, {"content": "<b>"}, follow=True).text


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ('../a"; x=\\b.exe', 'filename="a-xbexe-results.jsonl"'),
        ("评测", "filename*=utf-8''%E8%AF%84%E6%B5%8B-results.jsonl"),
        ("...", 'filename="batch-results.jsonl"'),
    ],
)
def test_a_batchs_name_makes_a_safe_file_name(admin_client, name, header):
    response = admin_client.get(reverse("download", args=[make_pairs(name, 1).pk]))
    assert response["Content-Disposition"] == f"attachment; {header}"


def test_the_report_has_the_figures_and_what_it_takes_to_repeat_them(criterion):
    html = export_bytes(criterion, "report").decode()
    rates = assess(criterion, find_run(criterion)).report.rates
    for part in (write_estimate(rates.corrected), write_interval(rates.q1), criterion.batch.seed, "Rogan-Gladen"):
        assert part in html
    assert re.search(r"Evalsite \d.*SciPy \d", html)
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", html)


def test_the_report_keeps_users_text_as_text():
    tag = "<script>x</script>"
    batch = create_batch(tag, "pair", [ItemRow("0", "Q", ["A", "B"], [tag, "old"], tag)], seed=tag)
    html = export_bytes(record_outcomes(batch, {0: "a"}, tag), "report").decode()
    assert "&lt;script&gt;" in html and "<script" not in html


def test_the_command_prints_rows_and_says_the_rest_on_stderr(criterion):
    out, err = io.StringIO(), io.StringIO()
    call_command("export", "pairs", "--content=preferences", stdout=out, stderr=err)
    assert out.getvalue().encode() == export_bytes(criterion, "preferences")
    assert "Rows kept: 40" in err.getvalue() and "Estimated error rate" in err.getvalue()


def test_the_command_takes_the_format_from_the_file_and_spares_it_when_refused(criterion, tmp_path):
    path = tmp_path / "out.parquet"
    call_command("export", "pairs", "-o", path)
    with pytest.raises(CommandError, match="only: html"):
        call_command("export", "pairs", "--content=report", "-o", path)
    assert len(parse(path.read_bytes(), "parquet")) == 40
    with pytest.raises(CommandError, match="cannot be written"):
        call_command("export", "pairs", "-o", tmp_path / "missing" / "out.csv")


@pytest.mark.django_db(transaction=True)
def test_stdout_is_utf8_in_any_locale_and_a_closed_pipe_ends_quietly():
    make_plain_pairs(3000, reference="中文" * 50)
    environment, pipe = site_environment(PYTHONIOENCODING="ascii"), subprocess.PIPE
    with subprocess.Popen([*EVALSITE, "export", "plain"], env=environment, stdout=pipe, stderr=pipe) as process:
        assert parse(process.stdout.readline())[0]["reference"] == "中文" * 50
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
