from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "monitoring"

    def ready(self) -> None:
        from hive.workspaces.holdings import register
        from monitoring.alerts import holdings

        register(holdings)
