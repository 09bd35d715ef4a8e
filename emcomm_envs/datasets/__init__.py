"""Make data sets: simulate scenes, film them, and extract frozen features."""
