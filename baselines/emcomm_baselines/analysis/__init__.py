"""Questions to put to any trained agents, given as policies by seat.

:mod:`.interventions` needs no extra; :mod:`.probes` and :mod:`.teaching` need ``[train]``.
"""
