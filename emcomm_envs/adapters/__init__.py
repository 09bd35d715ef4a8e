"""A game behind the interfaces of reinforcement-learning tools."""
