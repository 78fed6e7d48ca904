"""The relay, through which an outside model is the author."""
