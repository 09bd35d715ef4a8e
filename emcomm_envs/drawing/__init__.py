"""GREG's drawing system: a motor command, the pen's trajectory, and the picture."""

from emcomm_envs.drawing.pen import MAX_WEIGHTS, SIDE, draw, trajectory

__all__ = ["MAX_WEIGHTS", "SIDE", "draw", "trajectory"]
