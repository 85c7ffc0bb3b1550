"""The worker and beat processes, without the banners and logging set-up of Celery's own commands."""

import signal
import socket
import sys

from celery.beat import Service
from celery.worker import state
from django.conf import settings

from fourfold.celery import app, schedule


def work(queue: str) -> None:
    def finish_and_stop(*_: object) -> None:
        state.should_stop = 0

    signal.signal(signal.SIGTERM, finish_and_stop)
    signal.signal(signal.SIGINT, finish_and_stop)
    worker = app.WorkController(
        hostname=f"{queue}@{socket.gethostname()}",
        queues=[queue],
        pool_cls="threads",
        concurrency=settings.WORKER_THREADS,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def beat() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    app.conf.beat_schedule = schedule()
    Service(app, scheduler_cls="fourfold.monitoring.scheduler:Scheduler").start()
