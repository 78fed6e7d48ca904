"""The `learn` tool, which fits a brain's network to what it has logged."""
