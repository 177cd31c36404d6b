from django.apps import AppConfig


class WorkspacesConfig(AppConfig):
    name = "hive.workspaces"
