"""The reads behind the pages and API routes of primitives."""
