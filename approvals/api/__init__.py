"""The HTTP API for agents."""
