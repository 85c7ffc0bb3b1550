"""The worker and beat processes."""

import socket
import warnings

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings

from fourfold.celery import app, schedule


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """Celery replaces the logging configuration unless something receives this signal."""


def work(queue: str) -> None:
    warnings.simplefilter("ignore", SecurityWarning)  # About running as root, which is the operator's choice.
    app.Worker(
        hostname=f"{queue}@{socket.gethostname()}",
        queues=[queue],
        pool_cls="threads",
        concurrency=settings.WORKER_THREADS,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        redirect_stdouts=False,
        quiet=True,
    ).start()


def beat() -> None:
    app.conf.beat_schedule = schedule()
    app.Beat(scheduler="fourfold.monitoring.scheduler:Scheduler", redirect_stdouts=False, quiet=True).run()
