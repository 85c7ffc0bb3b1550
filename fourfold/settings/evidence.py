"""Sealing, exports and retention."""
