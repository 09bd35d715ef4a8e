"""A round as text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.game import Game
from emcomm_envs.tasks.task import PADDING, Rounds


def describe_round(
    game: Game, dealt: Rounds, messages: NDArray[Any] | None, answer: NDArray[Any] | None
) -> str:
    """One round as far as it has been played, with the attributes that no agent sees."""
    labels = game.world.labels
    names = [*game.dealer.scenes, *(f"candidate {i}" for i in range(game.dealer.candidates))]
    lines = []
    for name, referent in zip(names, dealt.referents, strict=False):
        if referent == PADDING:
            continue
        values = zip(labels.attributes, labels.values[referent], strict=True)
        lines.append(f"{name}: " + ", ".join(f"{key} {value:.3g}" for key, value in values))
    if messages is not None:
        for seat, message in zip(game.senders, messages, strict=True):
            lines.append(f"{seat} says {np.array2string(message, precision=2, threshold=40)}")
    if answer is not None:
        reward, _ = game.score(dealt, answer, messages)
        lines.append(f"answer {answer.ravel()}, right answer {dealt.answers}, reward {reward:.2f}")
    return "\n".join(lines)
