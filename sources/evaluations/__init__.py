"""Scores a KernelBench evaluation against a baseline. Nothing is stored."""
