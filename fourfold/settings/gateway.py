"""Connections for gateway operations."""
