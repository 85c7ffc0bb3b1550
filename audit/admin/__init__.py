"""The trail in Django admin, to read only."""

from audit.admin.checkpoints import CheckpointAdmin
from audit.admin.events import EventAdmin

__all__ = ["CheckpointAdmin", "EventAdmin"]
