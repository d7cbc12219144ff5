"""The terms under which things are found, and the queries that read them."""
