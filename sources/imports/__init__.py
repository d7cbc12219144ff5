"""Importing from an upstream or a file: requests, schedules and history."""
