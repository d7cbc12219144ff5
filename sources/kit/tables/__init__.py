"""CSV as people and their spreadsheets save it."""
