"""The `experiment` tool, which runs an author's own Python in a sandbox."""
