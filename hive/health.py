from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from redis import RedisError

from hive.common.api import json_response
from hive.common.redis import redis_client
from tools.execution.workers import live_workers


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    parts = {"database": "ok", "redis": "ok", "worker": "ok"}
    try:
        if not live_workers().exists():
            parts["worker"] = "no worker is running"
    except (DatabaseError, InterfaceError):
        parts |= {"database": "does not answer", "worker": "unknown without the database"}
        connection.close()
    try:
        redis_client().ping()
    except RedisError:
        parts["redis"] = "does not answer"
    healthy = set(parts.values()) == {"ok"}
    return json_response({"status": "ok" if healthy else "unhealthy", **parts}, 200 if healthy else 503)
