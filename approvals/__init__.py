"""Requests, decisions and executions."""
