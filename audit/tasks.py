"""What beat does for the trail."""

from celery import shared_task
from celery.schedules import crontab

from audit import checking, sealing
from audit.findings import BrokenTrail, Fault, Finding, alert
from fourfold.base.errors import Refusal

SEAL_EVERY_SECONDS = 5

SCHEDULE = {
    "audit.seal": {"task": "audit.tasks.seal", "schedule": SEAL_EVERY_SECONDS, "options": {"expires": 30}},
    "audit.check": {"task": "audit.tasks.check", "schedule": crontab(minute="17"), "options": {"expires": 1800}},
}


@shared_task
def seal() -> None:
    if not sealing.is_due():
        return
    try:
        sealing.seal(max_batches=50)  # A long backlog must not keep a worker from expiring requests.
    except BrokenTrail as broken:
        alert(broken.finding)
    except Refusal:
        alert(Finding(Fault.KEY_MISSING))


@shared_task
def check() -> None:
    checking.check()
