"""What every reader needs: locating an upstream, files, tables, questions, privacy, and building a run."""
