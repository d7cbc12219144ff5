"""Every setting comes from the environment; docs/operators/operating.md lists the variables."""

import os
from pathlib import Path

import environ
from csp.constants import NONE, SELF
from django.http.request import split_domain_port
from jinja2 import ChainableUndefined, StrictUndefined

from kernelindex import environment
from kernelindex.data_dir import prepare_data_dir, stored_secret

env = environ.Env()

# Arrow's own allocator keeps what it has freed, which adds about 100 MiB to an import. Arrow reads this as it loads.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
ASSETS_DIR = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
DATA_DIR = prepare_data_dir(env.str("KERNELINDEX_DATA_DIR", ""))

DEBUG = env.bool("KERNELINDEX_DEBUG", False)
SECRET_KEY = env.str("KERNELINDEX_SECRET_KEY", "") or stored_secret(DATA_DIR / "secret-key")

_site = environment.site_address_from(env.str("KERNELINDEX_SITE_URL", "") or "http://127.0.0.1:8000")
SITE_URL = _site.geturl()
ALLOWED_HOSTS = [split_domain_port(_site.netloc)[0], "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _site.scheme == "https"
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 365 * 86400 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Browsers' preload lists take months to leave, so joining them is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W021"]

# Mirrors to import from instead of each source's own upstream.
UPSTREAM_URLS = environment.upstream_urls_from(env)
OFFLINE = env.bool("KERNELINDEX_OFFLINE", False)

REDIS_URL = environment.redis_from(env.str("REDIS_URL", ""))
# How often the clock looks for due work. The waits before a retry are multiples of it.
TICK = environment.seconds_from(env, "KERNELINDEX_TICK_SECONDS", 10)

# A rerun confirms a run if it comes this close, and counts for nothing if its calibration drifts this far.
RERUN_BAND_PERCENT = environment.count_from(env, "KERNELINDEX_RERUN_BAND_PERCENT", 10)
RERUN_DRIFT_PERCENT = environment.count_from(env, "KERNELINDEX_RERUN_DRIFT_PERCENT", 5)
RERUNS_PER_DAY = environment.count_from(env, "KERNELINDEX_RERUNS_PER_DAY", 20)
RERUN_LEASE = environment.seconds_from(env, "KERNELINDEX_RERUN_LEASE_SECONDS", 120)
RERUN_TIME_LIMIT = environment.seconds_from(env, "KERNELINDEX_RERUN_TIME_LIMIT_SECONDS", 1800)

DATABASES = {"default": environment.database_from(env.str("DATABASE_URL", ""), DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
AUTH_USER_MODEL = "accounts.User"

INSTALLED_APPS = [
    "kernelindex",
    "background",
    "accounts",
    "runs",
    "sources",
    "attestations",
    "reruns",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "kernelindex.admin_config.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.forms",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "corsheaders",
    "django_filters",
    "rest_framework",
]

MIDDLEWARE = [
    "kernelindex.middleware.AssumeHttps",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "kernelindex.middleware.request_id",
    "runs.page_cache.PageCache",
    "django.middleware.gzip.GZipMiddleware",
    "csp.middleware.CSPMiddleware",
    "kernelindex.middleware.RefuseLargeBodies",
    "kernelindex.middleware.AnswerLockTimeouts",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "kernelindex.middleware.RefuseNul",
    "kernelindex.middleware.limit_costly_requests",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.middleware.LimitMiddleware",
    "accounts.middleware.ButtonAddressMiddleware",
]

PAGE_CACHE_BYTES = environment.count_from(env, "KERNELINDEX_PAGE_CACHE_MB", 8) * 10**6
# Nothing here is ever kept, so the cache need not ask the database.
UNCACHED_PATHS: tuple[str, ...] = ("/api/v1/", "/admin/", "/account", "/healthz")

# How many proxies of ours stand before the site. Anything else in X-Forwarded-For is the client's own claim.
PROXY_COUNT = ALLAUTH_TRUSTED_PROXY_COUNT = environment.count_from(env, "KERNELINDEX_PROXY_COUNT", 0)
if PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

# allauth counts in the default cache, so every process must see the same one.
_database_cache = {
    "BACKEND": "django.core.cache.backends.db.DatabaseCache",
    "LOCATION": "cache",
    "OPTIONS": {"MAX_ENTRIES": 100_000},
}
_redis_cache = {"BACKEND": "background.cache.RedisOrDatabaseCache", "LOCATION": REDIS_URL, "TABLE": "cache"}
CACHES = {"default": _database_cache | _redis_cache if REDIS_URL else _database_cache, "database": _database_cache}

_mail_server = env.str("KERNELINDEX_EMAIL_URL", "")
vars().update(environment.mail_from(_mail_server))
DEFAULT_FROM_EMAIL = SERVER_EMAIL = env.str("KERNELINDEX_EMAIL_FROM", "") or f"KernelIndex <noreply@{_site.hostname}>"
EMAIL_SUBJECT_PREFIX = ACCOUNT_EMAIL_SUBJECT_PREFIX = "[KernelIndex] "

AUTHENTICATION_BACKENDS = ["accounts.sign_in.LimitedBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_REDIRECT_URL = "account"
CSRF_FAILURE_VIEW = "kernelindex.views.stale_form"
FORM_RENDERER = "accounts.forms.SiteRenderer"
ACCOUNT_ADAPTER = "accounts.sign_in.AccountAdapter"
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _site.scheme
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
# Without a mail server only the operator sees the link, so nobody is kept waiting for it.
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if _mail_server else "optional"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
# LimitedBackend counts failed sign-ins, the admin's too.
ACCOUNT_RATE_LIMITS = {"login_failed": None, "confirm_email": "5/180s/key"}
# Several accounts may give one address, until one of them confirms it.
ACCOUNT_PREVENT_ENUMERATION = "strict"
ACCOUNT_EMAIL_NOTIFICATIONS = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "code"] if _mail_server else ["password"]
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "accounts.reset_tokens.ResetTokens"
ACCOUNT_FORMS = {
    "signup": "accounts.entrance_forms.SignupForm",
    "reset_password": "accounts.entrance_forms.ResetPasswordForm",
}
SOCIALACCOUNT_FORMS = {"signup": "accounts.entrance_forms.GitHubSignupForm"}
SOCIALACCOUNT_ADAPTER = "accounts.sign_in.GitHubAdapter"

if _github_id := env.str("KERNELINDEX_GITHUB_CLIENT_ID", ""):
    INSTALLED_APPS.append("allauth.socialaccount.providers.github")
    SOCIALACCOUNT_PROVIDERS = {
        "github": {"APP": {"client_id": _github_id, "secret": env.str("KERNELINDEX_GITHUB_SECRET")}}
    }

# 50 MB of files, and room for their headers. A KernelBench level can come with ten kernels for each problem.
MAX_REQUEST_BYTES = 51_000_000
DATA_UPLOAD_MAX_NUMBER_FILES = 1100

ROOT_URLCONF = "kernelindex.urls"
_context_processors = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "accounts.mail.mail_context",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "environment": "kernelindex.jinja.environment",
            "context_processors": _context_processors,
            # Keeps every template, which makes each `include` and `import` cheaper.
            "cache_size": -1,
            # An undefined name is an error for developers and in tests. A visitor gets a gap in the page instead.
            "undefined": StrictUndefined if DEBUG else ChainableUndefined,
        },
    },
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates/django"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": _context_processors,
            "builtins": ["kernelindex.templatetags.site", "django.contrib.humanize.templatetags.humanize"],
        },
    },
]

STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"},
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "style-src": [SELF],
        "script-src": [SELF],
        "img-src": [SELF],
        "connect-src": [SELF],
        # Browsers apply this to the redirect that follows "Sign in with GitHub".
        "form-action": [SELF, "https://github.com"] if _github_id else [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["runs.api.renderers.JsonRenderer"],
    "DEFAULT_PARSER_CLASSES": ["runs.api.parsers.StrictJsonParser"],
    "NUM_PROXIES": PROXY_COUNT,
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "runs.api.negotiation.AlwaysJson",
    "EXCEPTION_HANDLER": "runs.api.problems.handle_exception",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "KernelIndex",
    "DESCRIPTION": "GPU kernel benchmark results. Figures are in nanoseconds, and a rank holds only within its group.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVERS": [{"url": SITE_URL}],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
# Any page may call the routes that read the catalog, and none those that take a key.
CORS_URLS_REGEX = (
    r"/api/v1/(search|similar|resolve/kernel|compare|runs|operations|records|hardware|sources|openapi\.json"
    r"|resolve/kernel/batch|feed|coverage|snapshots|models|models/[^/]+"
    r"|leaderboards(/[^/]+){0,4}|evaluations"
    r"|primitives|primitives/[^/]+|projects/[^/]+/history"
    r"|(runs|operations|implementations|projects|manifests|exports|evaluations|cited)/[^/]+"
    r"|runs/[^/]+/(reproduction|source)|attestations/[^/]+/result)$"
)
CORS_ALLOW_ALL_ORIGINS = True
CORS_ALLOW_METHODS = ["GET", "HEAD", "POST"]
CORS_ALLOW_HEADERS = ["Authorization", "Content-Type", "If-None-Match"]
CORS_EXPOSE_HEADERS = ["ETag", "Retry-After", "X-Request-Id"]
API_READS_PER_MINUTE = environment.count_from(env, "KERNELINDEX_API_READS_PER_MINUTE", 1200)
API_LIMIT_SPARES_LOOPBACK = not env.str("KERNELINDEX_API_READS_PER_MINUTE", "")
COSTLY_SECONDS_PER_MINUTE = environment.count_from(env, "KERNELINDEX_COSTLY_SECONDS_PER_MINUTE", 20)

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"class": "kernelindex.ops.logs.JsonFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "kernelindex.requests": {"level": "INFO" if env.bool("KERNELINDEX_LOG_REQUESTS", False) else "WARNING"},
    },
}
