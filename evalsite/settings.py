"""Settings come from the environment; with nothing set, Evalsite runs embedded."""

from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from evalsite.config.environment import (
    read,
    read_choice,
    read_database,
    read_email,
    read_redis,
    read_site_url,
    read_time_zone,
    read_url,
)
from evalsite.config.home import UPLOADS, prepare_home

EVALSITE_HOME, _kept_key = prepare_home(read("EVALSITE_HOME", "~/.evalsite"))
SECRET_KEY = read("SECRET_KEY", _kept_key)
DEBUG = read("EVALSITE_DEBUG") == "1"

# The address that people use, with no final slash. Empty when the site is only for this computer.

EVALSITE_URL = read_site_url()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if EVALSITE_URL:
    _host = urlsplit(EVALSITE_URL).hostname or ""
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
    CSRF_TRUSTED_ORIGINS = [EVALSITE_URL]

# Evalsite speaks no TLS itself, so an https address means that a proxy stands in front.
BEHIND_PROXY = EVALSITE_URL.startswith("https:")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_SSL_HOST = urlsplit(EVALSITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Joining the browsers' HSTS preload list is for the domain's owner to decide, and takes months to undo.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# A wheel carries templates and assets inside the package; a checkout keeps them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

INSTALLED_APPS = [
    "evalsite",
    "evalsite.accounts",
    "calibration",
    "reviews",
    "judging",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "evalsite.config.logs.log_requests",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "evalsite.accounts.visitors.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "evalsite.server.form_addresses.redirect_to_form_page",
    "evalsite.changes.recording.log_changes",
]

ROOT_URLCONF = "evalsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

STATIC_URL = "/static/"
# django-ninja ships the API page's viewer. Listing it as an app would import it, and pydantic, for every command.
STATICFILES_DIRS = [_ASSETS / "static", ("ninja", Path(find_spec("ninja").origin).parent / "static" / "ninja")]  # type: ignore[arg-type, union-attr]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = EVALSITE_HOME / UPLOADS
DATA_UPLOAD_MAX_NUMBER_FILES = 200

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    },
}

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": read_database(EVALSITE_HOME)}

# Celery. The database holds the work and a message only wakes a worker, so losing the broker loses nothing.

REDIS_URL = read_redis()
CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {} if REDIS_URL else {"polling_interval": 0.05}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = 16
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["evalsite.accounts.lookups.AccountBackend"]
SESSION_ENGINE = "evalsite.accounts.lookups"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]

OIDC_ISSUER = read_url("EVALSITE_OIDC_ISSUER", ["http", "https"], "https://login.example.com")
OIDC_CLIENT_ID = read("EVALSITE_OIDC_CLIENT_ID", "evalsite")
OIDC_CLIENT_SECRET = read("EVALSITE_OIDC_CLIENT_SECRET")
OIDC_NAME = read("EVALSITE_OIDC_NAME", "OpenID Connect")
OIDC_ROLE = read_choice("EVALSITE_OIDC_ROLE", ["reviewer", "viewer"])

# Alerts

ALERT_WEBHOOK = read_url("EVALSITE_ALERT_WEBHOOK", ["http", "https"], "https://hooks.example.com/path")
ALERT_EMAILS = read("EVALSITE_ALERT_EMAILS").replace(",", " ").split()
DEFAULT_FROM_EMAIL = read("EVALSITE_EMAIL_FROM", f"evalsite@{urlsplit(EVALSITE_URL).hostname or 'localhost'}")
EMAIL_TIMEOUT = 20
globals().update(read_email())

# Language

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_PACKAGE / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
TIME_ZONE = read_time_zone()

# Logs. The level is that of Evalsite's own lines: Celery's would be two for every sweep.

_level = read_choice("EVALSITE_LOG_LEVEL", ["debug", "info", "warning", "error"], "warning").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "class": "evalsite.config.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{app: {"level": _level} for app in ["calibration", "evalsite", "judging", "reviews"]},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
