"""The Celery application. An app's tasks.py holds its tasks and, in beat's format, its `SCHEDULE`."""

import threading
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from celery import Celery
from celery.contrib.django.task import DjangoTask
from django.apps import apps
from django.db import close_old_connections

# Each queue has a worker process of its own, so slow work never delays expiry or sealing.
QUEUES = ("clock", "operations", "background")
ROUTES = {
    "approvals.tasks.*": {"queue": "clock"},
    "audit.tasks.*": {"queue": "clock"},
    "approvals.operations.*": {"queue": "operations"},
}

_running: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class Task(DjangoTask):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.request.called_directly or self.request.is_eager:
            return super().__call__(*args, **kwargs)
        # A periodic job that runs for longer than its period would otherwise end up using every thread.
        job = self.request.get("job")
        if job and not _running[job].acquire(blocking=False):
            return None
        try:
            close_old_connections()
            return self.run(*args, **kwargs)
        finally:
            if job:
                _running[job].release()


# Without Celery's Django fix-up, which would reconnect to the database for each task.
app = Celery("fourfold", task_cls=Task, fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.add_defaults({"task_default_queue": "background", "task_routes": ROUTES})
app.autodiscover_tasks(lambda: [config.name for config in apps.get_app_configs()])
app.set_default()


def schedule() -> dict[str, dict[str, Any]]:
    """Every app's periodic jobs."""
    modules = (f"{config.name}.tasks" for config in apps.get_app_configs())
    return {
        name: _job(name, entry)
        for module in modules
        if find_spec(module)
        for name, entry in getattr(import_module(module), "SCHEDULE", {}).items()
    }


def _job(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    period = entry["schedule"]
    if isinstance(period, timedelta):
        period = period.total_seconds()
    # A message that no worker took expires. Not within a minute, because the worker's clock may be ahead of beat's.
    expires = max(period, 60) if isinstance(period, int | float) else 3600
    return {
        # Beat keeps no state. Each job runs when beat starts, so frequent restarts cannot keep a daily job from
        # running.
        "last_run_at": datetime.now(UTC) - timedelta(days=366),
        **entry,
        "options": {"expires": expires, "headers": {"job": name}, **entry.get("options", {})},
    }
