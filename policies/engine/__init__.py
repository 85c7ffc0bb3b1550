"""Parses and evaluates policies, with no database, network or clock."""
