"""Tries all that a job needs, through the harness that a job goes through."""

from kernelindex_runner.doctor.trials import Finding, can_take_jobs, examine, require_working_machine

__all__ = ["Finding", "can_take_jobs", "examine", "require_working_machine"]
