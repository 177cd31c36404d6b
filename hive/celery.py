"""Two queues, each with a worker of its own, so that a backlog of calls never delays an alert."""

from celery import Celery
from django.conf import settings

BACKGROUND = "background"
EVERY_SECONDS = {
    "hive.workspaces.tasks.forget_expired": 3600,
    "tools.tasks.sweep": 2,
    "tools.tasks.prune": 60,
    "tools.tasks.prune_imports": 600,
    "agents.tasks.sweep_turns": 2,
    "agents.tasks.prune_conversations": 3600,
    "monitoring.tasks.fold": 2,
    "monitoring.tasks.check_alerts": 2,
    "monitoring.tasks.prune": 60,
}

# Celery's Django fix-up would close and reopen the database around every task. hive.serving does that
# for background tasks alone.
app = Celery(
    "hive", fixups=[], include=["hive.workspaces.tasks", "tools.tasks", "agents.tasks", "monitoring.tasks"]
)
app.set_default()
app.conf.update(
    broker_url=settings.REDIS_URL.replace("unix://", "redis+socket://"),
    # The sweep queues again whatever is lost, so Redis need not track unacknowledged messages.
    broker_transport_options={"ack_emulation": False, "socket_timeout": 5, "max_retries": 0},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_pool_limit=50,
    broker_pool_acquire_timeout=5,
    task_default_queue=BACKGROUND,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=0,
    worker_redirect_stdouts=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        # A task that waited past its next turn is dropped, so that none pile up behind a stopped worker.
        task: {"task": task, "schedule": seconds, "options": {"expires": max(10, seconds)}}
        for task, seconds in EVERY_SECONDS.items()
    },
)
