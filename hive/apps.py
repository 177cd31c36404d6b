from django.apps import AppConfig


class HiveConfig(AppConfig):
    name = "hive"

    def ready(self) -> None:
        import hive.celery  # noqa: F401 (Every process may queue a task.)
