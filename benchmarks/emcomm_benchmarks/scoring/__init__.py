"""Everything that a record says about trained agents: ``scores``, ``nulls`` and ``language``."""
