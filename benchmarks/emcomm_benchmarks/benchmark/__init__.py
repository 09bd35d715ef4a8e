"""The benchmark: its tasks, the scoring of anyone's agents, and what makes a valid entry."""
