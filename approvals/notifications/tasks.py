from celery import shared_task

from approvals.notifications import collecting, sending


@shared_task
def notify() -> None:
    collecting.collect()
    for route in sending.routes_due():
        # A job runs once at a time in a worker, so a server that hangs can hold only one of its threads.
        send.apply_async([route], headers={"job": f"notify-{route}"}, expires=30)


@shared_task
def send(route: str) -> None:
    sending.send_due(route)


@shared_task
def prune() -> None:
    sending.prune()


SCHEDULE = {
    "notify": {"task": "approvals.notifications.tasks.notify", "schedule": 3.0},
    "prune-notifications": {"task": "approvals.notifications.tasks.prune", "schedule": 3600.0},
}
