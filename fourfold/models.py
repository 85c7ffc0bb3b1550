from django.db import models


class Heartbeat(models.Model):
    """When beat, or a queue's worker, was last known to be working. In the database, so every host can see it."""

    part = models.TextField(primary_key=True)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.part
