"""The settings module is only run here: nothing connects to the addresses that it is given."""

import runpy
from importlib.util import find_spec

import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.support.installations import evalsite


@pytest.fixture
def read_settings(monkeypatch):
    def read(**variables):
        for name, value in ({"DATABASE_URL": "", "REDIS_URL": ""} | variables).items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(find_spec("evalsite.settings").origin)

    return read


def test_with_nothing_set_the_site_is_embedded_and_local(read_settings):
    got = read_settings()
    assert got["DATABASES"]["default"]["NAME"] == got["EVALSITE_HOME"] / "evalsite.sqlite3"
    assert got["ALLOWED_HOSTS"] == ["localhost", "127.0.0.1", "[::1]"]
    assert (got["CELERY_BROKER_URL"], got["DEBUG"], got["ALERT_WEBHOOK"], got["ALERT_EMAILS"]) == (
        "memory://localhost/",
        False,
        "",
        [],
    )
    assert "SECURE_PROXY_SSL_HEADER" not in got


def test_an_https_address_sets_up_the_proxy(read_settings):
    got = read_settings(EVALSITE_URL="https://Evalsite.test:8443/")
    assert got["CSRF_TRUSTED_ORIGINS"] == [got["EVALSITE_URL"]] == ["https://evalsite.test:8443"]
    assert "evalsite.test" in got["ALLOWED_HOSTS"]
    assert got["SESSION_COOKIE_SECURE"] and got["CSRF_COOKIE_SECURE"]
    assert got["SECURE_PROXY_SSL_HEADER"] == ("HTTP_X_FORWARDED_PROTO", "https")


def test_an_http_address_believes_no_proxy_header(read_settings):
    got = read_settings(EVALSITE_URL="http://[2001:db8::1]:8000")
    assert "[2001:db8::1]" in got["ALLOWED_HOSTS"]
    assert not {"SECURE_PROXY_SSL_HEADER", "SESSION_COOKIE_SECURE"} & got.keys()


def test_mail_and_database_urls_are_taken_apart(read_settings):
    got = read_settings(
        EMAIL_URL="smtp+tls://me:p%40ss@mail.test:587",
        EVALSITE_ALERT_EMAILS="a@mail.test, b@mail.test",
        DATABASE_URL="postgres://me@db.test/evalsite?sslmode=require",
    )
    assert [got[f"EMAIL_{name}"] for name in ["HOST", "HOST_PASSWORD", "USE_TLS"]] == ["mail.test", "p@ss", True]
    assert got["ALERT_EMAILS"] == ["a@mail.test", "b@mail.test"]
    assert got["DATABASES"]["default"]["OPTIONS"] == {"connect_timeout": 10, "sslmode": "require"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://me:hunter2@db.test/evalsite"),
        ("DATABASE_URL", "postgres://me:hunter2@db.test:port/evalsite"),
        ("DATABASE_URL", "postgres://me:hunter2@db.test"),
        ("DATABASE_URL", "sqlite://"),
        ("DATABASE_URL", "postgres://me:12/hunter2@db.test/evalsite"),
        ("REDIS_URL", "redis.test:6379"),
        ("REDIS_URL", "redis://:#hunter2@redis.test/0"),
        ("REDIS_URL", "rediss://:12?hunter2@redis.test/0"),
        ("REDIS_URL", "rediss://:hunter2/x@redis.test/0"),
        ("EMAIL_URL", "mail.test"),
        ("EVALSITE_URL", "evalsite.test"),
        ("EVALSITE_URL", "https://tools.test/evalsite"),
        ("EVALSITE_ALERT_WEBHOOK", "https://"),
        ("EVALSITE_ALERT_EMAILS", "a@mail.test"),
        ("EVALSITE_OIDC_ROLE", "admin"),
        ("EVALSITE_TIME_ZONE", "Mars/Olympus"),
        ("EVALSITE_LOG_LEVEL", "loud"),
    ],
)
def test_a_bad_value_is_named_and_not_repeated(read_settings, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as caught:
        read_settings(**{name: value})
    assert "hunter2" not in str(caught.value)


@pytest.mark.slow
def test_the_deployment_check_passes_with_an_https_address(tmp_path):
    done = evalsite(tmp_path, "check", "--deploy", "--fail-level", "WARNING", EVALSITE_URL="https://evalsite.test")
    assert (done.returncode, done.stdout) == (0, "System check identified no issues (1 silenced).\n")


def test_an_sqlite_that_is_too_old_is_named(read_settings, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 0))
    monkeypatch.setattr("sqlite3.sqlite_version", "3.34.0")
    with pytest.raises(ImproperlyConfigured, match=r"3\.35 or later.*3\.34\.0"):
        read_settings()
    assert read_settings(DATABASE_URL="postgres://db.test/evalsite")["DATABASES"]["default"]["HOST"] == "db.test"
