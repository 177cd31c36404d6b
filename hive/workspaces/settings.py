"""How people sign in. hive.settings takes all of these."""

AUTH_USER_MODEL = "workspaces.User"
SIGN_IN_APPS: list[str] = []
SIGN_IN_MIDDLEWARE: list[str] = []
