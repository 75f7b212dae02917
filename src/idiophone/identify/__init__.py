"""Naming the speakers of new recordings."""
