"""The audit trail: events, their sealing, and the erasure of their content."""
