"""How people sign in. hive.settings takes all of these."""

from hive.common import environment as env

AUTH_USER_MODEL = "workspaces.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "/sign-in"
LOGIN_REDIRECT_URL = "/"
CSRF_FAILURE_VIEW = "hive.workspaces.views.session.csrf_failure"

# Every app that has tables is always installed, so that a backup fits under any settings.
SIGN_IN_APPS = ["allauth", "allauth.account", "allauth.mfa", "allauth.socialaccount"]
SIGN_IN_MIDDLEWARE = [
    "allauth.account.middleware.AccountMiddleware",
    "hive.workspaces.middleware.PageMiddleware",
]

ACCOUNT_ADAPTER = "hive.workspaces.adapters.account.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "hive.workspaces.adapters.two_factor.TwoFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Hive"
MFA_TOTP_TOLERANCE = 1  # A code typed as it changes still counts.

# HTTPS means that a proxy stands in front. Counting by its address would throttle everyone together.
ALLAUTH_TRUSTED_PROXY_COUNT = int(env.text("HIVE_URL").startswith("https:"))

HIVE_OIDC_ISSUER = env.url("HIVE_OIDC_ISSUER", "https://login.example.com", "https", "http").rstrip("/")
HIVE_OIDC_NAME = env.text("HIVE_OIDC_NAME", "single sign-on")
HIVE_OIDC_TRUST_EMAIL = env.choice("HIVE_OIDC_TRUST_EMAIL", "false", "true") == "true"
if HIVE_OIDC_ISSUER:  # Only then is that part of allauth worth its memory.
    SIGN_IN_APPS += ["allauth.socialaccount.providers.openid_connect"]
    SOCIALACCOUNT_ADAPTER = "hive.workspaces.adapters.single_sign_on.SingleSignOnAdapter"
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "OAUTH_PKCE_ENABLED": True,
            "APP": {
                "provider_id": "oidc",
                "name": HIVE_OIDC_NAME,
                "client_id": env.required("HIVE_OIDC_CLIENT_ID", "HIVE_OIDC_ISSUER"),
                "secret": env.required("HIVE_OIDC_CLIENT_SECRET", "HIVE_OIDC_ISSUER"),
                "settings": {"server_url": f"{HIVE_OIDC_ISSUER}/.well-known/openid-configuration"},
            },
        }
    }
