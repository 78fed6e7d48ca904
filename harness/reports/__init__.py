"""One typed view of each report, from which its text, its JSON and its page all come."""
