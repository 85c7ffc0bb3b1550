"""Fourfold: the approval gate between AI agents and the systems they touch."""
