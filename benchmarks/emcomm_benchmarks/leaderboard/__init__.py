"""Entries as a leaderboard: a Markdown table, and a page that needs no server."""
