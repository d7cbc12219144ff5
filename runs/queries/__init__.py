"""The reads that pages and the API share."""
