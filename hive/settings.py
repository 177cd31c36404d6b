"""Settings, from the environment. docs/configuration.md describes each one."""

from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from environ import Env

from hive import data_folder
from hive.common import environment as env
from hive.workspaces.settings import *  # noqa: F403

BASE_DIR = Path(__file__).resolve().parent.parent

HIVE_DATA_DIR = env.checked("HIVE_DATA_DIR", data_folder.prepare, "a folder that this user owns", "~/.hive")
HIVE_GIVEN_URL = env.url("HIVE_URL", "https://hive.example.com", "http", "https").rstrip("/")
HIVE_URL = HIVE_GIVEN_URL or f"http://127.0.0.1:{data_folder.last_port(HIVE_DATA_DIR)}"
HIVE_PRIVATE_HOSTS = env.text("HIVE_PRIVATE_HOSTS").replace(",", " ").split()
HIVE_CA_BUNDLE = env.text("HIVE_CA_BUNDLE")
HIVE_PROXY = env.url("HIVE_PROXY", "http://user:password@host:3128", "http")
HIVE_RETENTION_DAYS = env.number("HIVE_RETENTION_DAYS", 30, 1, 10_000)
HIVE_MAX_CALLS = env.number("HIVE_MAX_CALLS", 1280, 1, 100_000)
SECRET_KEY = env.text("HIVE_SECRET_KEY") or data_folder.generated_key(HIVE_DATA_DIR)
# Installs the examples for the first owner, whose page is in a layer below the agents.
HIVE_WELCOME = "agents.views.examples.welcome"

DEBUG = False
ROOT_URLCONF = "hive.urls"
APPEND_SLASH = False
USE_I18N = False
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024  # A 25 MB import, with room for its encoding.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000  # One form ticks thousands of tools.

INSTALLED_APPS = [
    "hive",
    "hive.workspaces",
    "tools",
    "agents",
    "monitoring",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    *SIGN_IN_APPS,  # noqa: F405
    "django_htmx",
    "ninja",
    "template_partials",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    *SIGN_IN_MIDDLEWARE,  # noqa: F405
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # There is no build step, so nothing is collected.

_https = urlsplit(HIVE_URL).scheme == "https"
ALLOWED_HOSTS = [urlsplit(HIVE_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [HIVE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
if _https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# The proxy that holds the certificate redirects to HTTPS, and the rest of its domain is not Hive's to pin.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W008", "security.W021"]

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HIVE_DATA_DIR / "hive.sqlite3"}
if _url := env.url(
    "DATABASE_URL", "postgresql://user:password@host/name", "postgresql", "postgres", "sqlite"
):
    _database = Env.db_url_config(_url)
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=FAST",
        "transaction_mode": "IMMEDIATE",
        "timeout": 10,
    }
else:
    # The pool's pauses between reconnections double. Giving up early makes the next request try at once.
    _pool = {"min_size": 1, "max_size": 20, "timeout": 5, "reconnect_timeout": 2}
    _database.setdefault("OPTIONS", {})["pool"] = _pool
    _database["CONN_HEALTH_CHECKS"] = True
DATABASES = {"default": _database}

_redis = env.url("REDIS_URL", "redis://:password@host:6379/0", "redis", "rediss", "unix")
HIVE_REDIS_SOCKET: Any = None if _redis else data_folder.redis_socket(HIVE_DATA_DIR)
REDIS_URL = _redis or f"unix://{quote(str(HIVE_REDIS_SOCKET))}"
CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}}

_mail = env.url("EMAIL_URL", "smtp+tls://user:password@host:587", *Env.EMAIL_SCHEMES)
HIVE_SENDS_EMAIL = bool(_mail)
vars().update(Env.email_url_config(_mail or "dummymail://"))
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = env.text("HIVE_EMAIL_FROM", f"hive@{urlsplit(HIVE_URL).hostname}")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "hive.common.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json", "filters": ["expected"]}},
    "filters": {"expected": {"()": "hive.common.logs.WithoutRefusals"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # Its advice is to edit ALLOWED_HOSTS. The visitor's page has the right one.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "hive": {"level": env.choice("HIVE_LOG_LEVEL", "warning", "debug", "info", "error").upper()},
    },
}
