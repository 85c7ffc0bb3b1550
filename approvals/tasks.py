from celery import shared_task

from approvals import services


@shared_task
def settle_due() -> None:
    services.settle_due()


SCHEDULE = {"settle-due": {"task": "approvals.tasks.settle_due", "schedule": 1.0}}
