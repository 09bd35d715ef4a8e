"""Worlds: what there is to talk about."""
