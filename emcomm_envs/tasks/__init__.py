"""Tasks: who sees what, and what the right answer is."""
