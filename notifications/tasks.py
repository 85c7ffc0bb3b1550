from celery import shared_task

from notifications import collecting, sending


# Queued messages hold a task's name, so it never changes.
@shared_task(name="approvals.notifications.tasks.notify")
def notify() -> None:
    collecting.collect()
    for route in sending.routes_due():
        # A job runs once at a time in a worker, so a server that hangs can hold only one of its threads.
        send.apply_async([route], headers={"job": f"notify-{route}"}, expires=60)


@shared_task(name="approvals.notifications.tasks.send")
def send(route: str) -> None:
    sending.send_due(route)


@shared_task(name="approvals.notifications.tasks.prune")
def prune() -> None:
    sending.prune()


SCHEDULE = {
    "notify": {"task": "approvals.notifications.tasks.notify", "schedule": 3.0},
    "prune-notifications": {"task": "approvals.notifications.tasks.prune", "schedule": 3600.0},
}
