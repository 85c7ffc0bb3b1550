"""Thin: read the form, call one service or selector, and render."""
