"""How people sign in. hive.settings takes all of these."""

AUTH_USER_MODEL = "workspaces.User"
LOGIN_URL = "/sign-in"
CSRF_FAILURE_VIEW = "hive.workspaces.views.session.csrf_failure"
SIGN_IN_APPS: list[str] = []
SIGN_IN_MIDDLEWARE = ["hive.workspaces.middleware.PageMiddleware"]
