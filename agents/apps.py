from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents import holdings
        from agents.chat.providers import secret_users
        from agents.saving import pinned_versions
        from hive.workspaces.holdings import register
        from tools.chains import version_holders
        from tools.secret_users import finders

        register(holdings)
        version_holders.append(pinned_versions)
        finders.append(secret_users)
