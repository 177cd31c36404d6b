from django.apps import AppConfig
from django.db.models.signals import post_migrate, post_save


class ToolsConfig(AppConfig):
    name = "tools"

    def ready(self) -> None:
        from hive.workspaces.holdings import register
        from tools import holdings
        from tools.builtins import install

        register(holdings)
        post_save.connect(install.on_workspace_saved, sender="workspaces.Workspace")
        post_migrate.connect(install.on_migrated, sender=self)
