from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from kombu.exceptions import OperationalError

from approvals.compliance import downloads
from approvals.compliance.models import Export
from approvals.compliance.privacy import retention

SCHEDULE = {
    "tend-exports": {"task": "approvals.compliance.tasks.tend_exports", "schedule": timedelta(seconds=30)},
    "apply-retention": {"task": "approvals.compliance.tasks.apply_retention", "schedule": timedelta(days=1)},
}


@shared_task
def write_export(export_id: str) -> None:
    downloads.write(UUID(export_id))


@shared_task
def tend_exports() -> None:
    downloads.tidy()
    for export in Export.objects.filter(state=Export.State.QUEUED).order_by("created_at"):
        downloads.write(export.pk)


@shared_task
def apply_retention() -> None:
    retention.apply()


def start(export: Export) -> None:
    with suppress(OperationalError):  # With the broker down, `tend_exports` finds it later.
        write_export.delay(str(export.pk))
