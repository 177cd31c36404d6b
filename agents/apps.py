from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.saving import pinned_versions
        from tools.chains import version_holders

        version_holders.append(pinned_versions)
