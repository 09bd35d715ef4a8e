"""Where in a message its information lies."""

import numpy as np
from numpy.typing import NDArray

from emcomm_benchmarks.papers.analyses import AnalysisInput
from emcomm_envs import Symbols, evaluate
from emcomm_envs.turns import Observation


def cut_messages(given: AnalysisInput, kept: int) -> dict[str, float]:
    """The accuracy when only the first or only the last ``kept`` symbols arrive, and then end."""
    channel, seat = given.game.channel, given.game.senders[0]
    assert isinstance(channel, Symbols)

    def accuracy(from_end: bool) -> float:
        def speak(seen: Observation) -> NDArray[np.int64]:
            said = np.asarray(given.policies[seat](seen))
            lengths = (channel.sent(said) & (said != channel.eos)).sum(1, keepdims=True)
            starts = np.maximum(lengths - kept, 0) * from_end
            cut = np.full_like(said, channel.eos)
            cut[:, :kept] = np.take_along_axis(said, starts + np.arange(kept), 1)
            return cut

        return evaluate(given.game, {**given.policies, seat: speak}, seed=given.seed).accuracy

    return {"cut_accuracy/first": accuracy(False), "cut_accuracy/last": accuracy(True)}
