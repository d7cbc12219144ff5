"""The pages of primitives."""
