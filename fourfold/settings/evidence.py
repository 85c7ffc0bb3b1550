"""Sealing, exports and retention."""

from . import environment

EXPORT_DAYS = environment.number("FOURFOLD_EXPORT_DAYS", 7, minimum=1)
