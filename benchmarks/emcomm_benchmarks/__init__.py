"""Experiments, their records and figures, and the ``emcomm`` command."""
