"""Plumbing that imports no app."""
