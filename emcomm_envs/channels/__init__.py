"""Channels: what a sender may do, and what the receiver perceives."""
