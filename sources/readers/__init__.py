"""A package for each tool: files in, entries out, no database. The loose modules keep older imports working."""
