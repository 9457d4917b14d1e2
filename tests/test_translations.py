"""The Chinese catalogue is complete and compiled, and reaches the pages but not what scripts read."""

import ast
import gettext
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.urls import reverse
from django.utils import translation

from calibration.models import Alert
from calibration.results.updates import update_criterion
from tests.support.batches import make_pairs
from tests.support.needs import need
from tests.support.results import assess_batch, label_drawn, record, run_command, truth

ROOT = Path(__file__).parents[1]
SOURCES = ["calibration", "evalsite", "judging", "reviews", "templates"]
CATALOGUE = Path("locale/zh_Hans/LC_MESSAGES/django.po")
SHIPPED = ROOT / "evalsite" / CATALOGUE
# Format fields, a doubled percent sign, prompt placeholders, HTML tags, flags and environment variables.
VERBATIM = re.compile(r"%\(\w+\)[.\d]*[a-z]|%%|\{\w+\}|</?\w[^>]*>|--[a-z-]+|[A-Z]*_[A-Z_]+", re.ASCII)
CHINESE = re.compile("[\u4e00-\u9fff]")


def read_entries(path):
    """Each message's fields, such as msgid and msgstr, without the header and the fuzzy ones."""
    entries = []
    for block in path.read_text(encoding="utf-8").split("\n\n")[1:]:
        fields = re.findall(r'^(msg\S+) ((?:".*"\n?)+)', block, re.MULTILINE)
        if fields and not re.search(r"^#,.*fuzzy", block, re.MULTILINE):
            entries.append({name: ast.literal_eval(f"({text})") for name, text in fields})
    return entries


def key_of(entry):
    """As a compiled catalogue names the message."""
    name = f"{entry['msgctxt']}\x04{entry['msgid']}" if "msgctxt" in entry else entry["msgid"]
    return (name, 0) if "msgid_plural" in entry else name


def chinese_of(entry):
    return entry.get("msgstr") or entry.get("msgstr[0]", "")


@pytest.fixture(scope="module")
def entries():
    return read_entries(SHIPPED)


@pytest.fixture
def batch(db, django_capture_on_commit_callbacks):
    """A labelled batch whose judge takes the first answer in 30 pairs of 100."""
    batch = make_pairs(count=100)
    record(batch, lambda item: "conflict" if int(item.external_id) <= 30 else truth(item))
    with django_capture_on_commit_callbacks(execute=True):
        label_drawn(batch, 60)
    assess_batch(batch)
    return batch


@pytest.fixture(autouse=True)
def english_afterwards():
    """A request leaves its language active in the thread that served it."""
    yield
    translation.deactivate()


def test_every_message_in_the_source_is_translated(entries, tmp_path):
    need(shutil.which("xgettext"), "GNU gettext")
    for name in SOURCES:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("locale", "__pycache__"))
    (tmp_path / "locale").mkdir()
    # With the settings, Django would write to the shipped catalogue.
    variables = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    command = [sys.executable, "-m", "django", "makemessages", "--locale=zh_Hans"]
    subprocess.run(command, cwd=tmp_path, env=variables, check=True)
    extracted = {key_of(entry) for entry in read_entries(tmp_path / CATALOGUE)}
    assert {"Corrected rate", "Skip to the content"} <= extracted
    assert extracted - {key_of(entry) for entry in entries if chinese_of(entry)} == set()


def test_a_translation_keeps_its_placeholders_tags_and_flags(entries):
    pairs = [(entry.get("msgid_plural", entry["msgid"]), chinese_of(entry)) for entry in entries]
    assert [pair for pair in pairs if sorted(VERBATIM.findall(pair[0])) != sorted(VERBATIM.findall(pair[1]))] == []


def test_the_compiled_catalogue_is_up_to_date(entries):
    with SHIPPED.with_suffix(".mo").open("rb") as file:
        compiled = {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}
    assert compiled == {key_of(entry): chinese_of(entry) for entry in entries}


def test_a_chinese_browser_gets_the_headline_and_the_alert_in_chinese(admin_client, batch):
    def read(name, *arguments):
        return admin_client.get(reverse(name, args=arguments), headers={"Accept-Language": "zh-CN,zh;q=0.9"}).text

    result = read("batch", batch.pk)
    assert '<html lang="zh-hans">' in result
    assert re.search(r"按人工标准，.+ 的胜率为 \d+%（\d+ 至 \d+）。仅看裁判则为 \d+%。", result)
    assert "裁判偏向先展示的回答：位置偏差为 +0.30（" in read("alerts")
    assert "上传批次" in read("dashboard")
    assert "100 个条目" in read("labelling", batch.pk)


def test_the_language_switch_overrides_the_browser_both_ways(admin_client, batch):
    for language, browser, sentence in [
        ("zh-hans", "en-GB", "裁判偏向先展示的回答"),
        ("en", "zh-CN", "The judge favours the answer shown first"),
    ]:
        admin_client.post(reverse("set_language"), {"language": language})
        assert sentence in admin_client.get(reverse("alerts"), headers={"Accept-Language": browser}).text


def test_the_json_report_stays_english_after_a_chinese_reader_raised_its_alerts(admin_client, db, monkeypatch):
    batch = make_pairs(count=100)
    record(batch, lambda item: "conflict")
    assert "位置偏差" in admin_client.get(reverse("batch", args=[batch.pk]), headers={"Accept-Language": "zh-CN"}).text
    translation.deactivate()
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    report = json.dumps(json.loads(run_command("report", batch.name, "--json")), ensure_ascii=False)
    assert "The judge favours the answer shown first" in report
    assert not CHINESE.search(report)


def test_an_alert_that_a_chinese_request_stored_reads_in_either_language(admin_client, batch):
    Alert.objects.all().delete()
    with translation.override("zh-hans"):
        update_criterion(batch.criteria.get().pk)
    for language, pattern in [("en", r"bias is \+0\.30 \(\S+ to \S+\)\."), ("zh-CN", r"为 \+0\.30（\S+ 至 \S+）。")]:
        assert re.search(pattern, admin_client.get(reverse("alerts"), headers={"Accept-Language": language}).text)
