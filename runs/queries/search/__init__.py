"""What the page and the API say about the answer to a search."""
