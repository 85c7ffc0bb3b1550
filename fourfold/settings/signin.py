"""Signing in, sessions and the content security policy."""
