"""The propose stage: the author's tools, and the loop that serves them."""
