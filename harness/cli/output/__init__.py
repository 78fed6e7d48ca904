"""What each command prints as text. A command imports its file only when it runs, so that `--help` is instant."""
