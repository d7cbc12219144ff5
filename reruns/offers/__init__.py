"""A user offers a machine as a runner, and an administrator decides."""
