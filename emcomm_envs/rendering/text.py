"""A round as text."""

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.channels.pictures import Picture
from emcomm_envs.channels.symbols import Symbols
from emcomm_envs.rendering.moment import Moment, attribute_values, choice_name, plain
from emcomm_envs.tasks.task import PADDING

SHADES = np.array(list(" .+#"))
# A character is about twice as tall as it is wide.
PIXELS_PER_CHARACTER = (4, 2)


def describe(moment: Moment) -> str:
    game, dealt = moment.game, moment.dealt
    names = [
        *(f"{scene} sees" for scene in game.dealer.scenes),
        *(f"candidate {i}:" for i in range(game.dealer.candidates)),
    ]
    lines = [
        f"{name} {', '.join(attribute_values(game, referent))}"
        for name, referent in zip(names, dealt.referents, strict=False)
        if referent != PADDING
    ]
    if moment.percepts is not None:
        for seat, percept in zip(game.senders, moment.percepts, strict=True):
            lines.append(f"{seat} {_utterance(game.channel, percept)}")
    if moment.answer is not None:
        parts = zip(game.dealer.questions, moment.answer, dealt.answers, dealt.decided, strict=True)
        for question, given, right, decided in parts:
            truth = f"right answer {choice_name(game, right)}" if decided else "a tie"
            lines.append(f"{plain(question)}: answer {choice_name(game, given)}, {truth}")
        lines.append(moment.verdict)
    return "\n".join(lines)


def _utterance(channel: Channel, percept: NDArray[np.float32]) -> str:
    if isinstance(channel, Symbols):
        return "says " + " ".join(map(str, percept.nonzero()[1]))
    if isinstance(channel, Picture):
        height, width = PIXELS_PER_CHARACTER
        ink = percept.reshape(len(percept) // height, height, -1, width).mean(axis=(1, 3))
        rows = SHADES[np.rint(ink * (len(SHADES) - 1)).astype(int)]
        return "\n".join(["draws", *(f"|{''.join(row)}|" for row in rows)])
    return f"says {np.array2string(percept, precision=2, threshold=40)}"
