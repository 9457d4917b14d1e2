"""Reading the variables that can be mistyped. No message repeats a URL, which may hold a password."""

import os
import sqlite3
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured
from environ import Env


def read(name: str, default: str = "") -> str:
    """An empty variable counts as unset, since that is what Compose passes for one."""
    return os.environ.get(name, "").strip() or default


def read_choice(name: str, choices: Collection[str], default: str = "") -> str:
    value = read(name, default).lower()
    if value and value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices)}.")
    return value


def read_url(name: str, schemes: Collection[str], example: str) -> str:
    url = read(name)
    try:
        parts = urlsplit(url)
        usable = parts.scheme in schemes and parts.port != 0 and (parts.hostname or not parts.scheme.startswith("http"))
    except ValueError:
        usable = False
    if url and not usable:
        raise ImproperlyConfigured(f"{name} is not a URL that Evalsite can use. It should look like {example}")
    # Clients would take the password's first part for the port and the rest for a name, and quote both in errors.
    after_host = (parts.path or parts.query) + parts.fragment
    if ":" in parts.netloc and "@" in after_host and not parts.scheme.startswith("http"):
        raise ImproperlyConfigured(f"{name} has a password with /, ? or # in it. Write those as %2F, %3F and %23.")
    return url


def read_site_url() -> str:
    url = read_url("EVALSITE_URL", ["http", "https"], "https://evalsite.example.com").rstrip("/").lower()
    if any(urlsplit(url)[2:]):
        raise ImproperlyConfigured("EVALSITE_URL cannot have a path. Give Evalsite a host name or a port of its own.")
    return url


def read_database(home: Path) -> dict[str, Any]:
    url = read_url("DATABASE_URL", ["postgres", "postgresql", "sqlite"], "postgres://user:password@host:5432/evalsite")
    database: dict[str, Any] = Env.db_url_config(url) if url else {"ENGINE": "django.db.backends.sqlite3"}
    if database.setdefault("NAME", home / "evalsite.sqlite3") in ("", ":memory:"):
        raise ImproperlyConfigured("DATABASE_URL names no database. End it with the name, such as /evalsite.")
    if database["ENGINE"].endswith("sqlite3"):
        if sqlite3.sqlite_version_info < (3, 35):  # for RETURNING and materialised subqueries
            raise ImproperlyConfigured(f"Evalsite needs SQLite 3.35 or later, and Python has {sqlite3.sqlite_version}.")
        database["ENGINE"] = "evalsite.config.sqlite3"
        # A deferred transaction that reads and then writes fails at once when another writer got in between.
        options = {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"}
    else:
        database["ENGINE"] = "evalsite.config.postgresql"
        options = {"connect_timeout": 10}
    return database | {
        "OPTIONS": options | database.get("OPTIONS", {}),
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
    }


def read_redis() -> str:
    """The address in the form that Celery and the Redis client read alike."""
    # To Celery, a semicolon starts the address of a second server.
    url = read_url("REDIS_URL", ["redis", "rediss"], "redis://host:6379/0").replace(";", "%3B")
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    # Celery checks no certificate unless it is told to.
    query = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true", **dict(parse_qsl(parts.query))}
    if query["ssl_cert_reqs"] in ("none", "CERT_NONE"):
        query |= {"ssl_cert_reqs": "none", "ssl_check_hostname": "false"}
    else:
        query["ssl_cert_reqs"] = "required"
    return parts._replace(query=urlencode(query)).geturl()


def read_email() -> dict[str, Any]:
    """Django's EMAIL_ settings. With no server named, mail goes nowhere."""
    schemes = ["smtp", "smtp+tls", "smtp+ssl", "consolemail"]
    url = read_url("EMAIL_URL", schemes, "smtp+tls://user:password@mail.example.com:587")
    if read("EVALSITE_ALERT_EMAILS") and not url:
        raise ImproperlyConfigured("EVALSITE_ALERT_EMAILS needs a mail server. Set EMAIL_URL as well.")
    backend = {"EMAIL_BACKEND": "evalsite.config.mail.EmailBackend"} if url.startswith("smtp") else {}
    return Env.email_url_config(url or "dummymail://") | backend


def read_time_zone() -> str:
    name = read("EVALSITE_TIME_ZONE", "UTC")
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError) as error:
        raise ImproperlyConfigured("EVALSITE_TIME_ZONE must be a time zone's name, such as Asia/Shanghai.") from error
