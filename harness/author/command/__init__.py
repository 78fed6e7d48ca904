"""`--model command:CMD`: a program of the user's is started for each candidate, and is its author."""
