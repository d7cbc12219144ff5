"""Every write to the catalog, and checking and exporting what was written."""
