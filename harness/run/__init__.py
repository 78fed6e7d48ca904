"""What the stages of one run share: its deadline, its meter and its progress."""
