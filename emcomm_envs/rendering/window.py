"""The pygame window. A process has one, so environments hold none and can be pickled."""

import time

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.extras import needs_extra

SCREENLESS_DRIVERS = ("dummy", "offscreen")

_is_open = False


def show(frame: NDArray[np.uint8]) -> None:
    """Put an RGB frame in the window, which opens if need be."""
    global _is_open
    with needs_extra("play"):
        import pygame

    size = frame.shape[1], frame.shape[0]
    screen = pygame.display.get_surface()
    if screen is None or screen.get_size() != size:
        try:
            pygame.display.init()
            screen = pygame.display.set_mode(size)
        except pygame.error as error:
            raise OSError(f"No window can be opened: {error}.") from error
        pygame.display.set_caption("emcomm")
        _is_open = True
    pygame.surfarray.blit_array(screen, frame.swapaxes(0, 1))
    pygame.display.flip()


def is_visible() -> bool:
    """Whether the open window is on a screen. Without one, SDL quietly draws to memory."""
    import pygame

    return pygame.display.get_driver() not in SCREENLESS_DRIVERS


def linger(seconds: float) -> None:
    """Give a viewer time to read the frame."""
    import pygame

    pygame.event.pump()  # or the desktop takes the window for hung
    if is_visible():
        time.sleep(seconds)


def close() -> None:
    global _is_open
    if _is_open:
        import pygame

        pygame.display.quit()
        _is_open = False
