"""The gate, which decides whether a version is accepted. It never takes the author's word."""
