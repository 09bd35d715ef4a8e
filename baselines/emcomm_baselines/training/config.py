"""The settings that every :class:`Method` has."""

from dataclasses import dataclass

from emcomm_envs.checks import check_choice, check_count, check_flag, check_number

SIDES = SENDERS, RECEIVERS = "senders", "receivers"
MAX_MEMBERS = 100


@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings that every :class:`Method` has. Add your own in a frozen subclass.

    Every schedule counts rounds. The *receivers* of a game are the roles that answer, and all
    others are its *senders*.

    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class Settings(Config):
    ...     hidden: int = 64
    >>> Settings(rate=0.01).batch_size
    256
    """

    rounds: int = 256_000
    """Training ends once so many have been played, in whatever phase."""
    batch_size: int = 256
    """How many rounds an update plays."""
    rate: float = 1e-3
    """The learning rate."""

    senders: int = 1
    """The size of their population. Each update seats one of them, and one receiver, at random."""
    receivers: int = 1
    """The size of their population."""
    reset_senders_every: int = 0
    """How often senders are replaced by untrained ones; 0 for never."""
    reset_receivers_every: int = 0
    """The same for receivers."""
    reset_choice: str = "all"
    """Which members of a side are replaced: ``"all"``, the ``"oldest"`` or a ``"random"`` one."""
    imitation_rounds: int = 0
    """For how long new senders first imitate those that they replace."""
    scramble_failures: bool = False
    """Teach random symbols in place of a message that the old receiver did not understand."""
    warm_up_rounds: int = 0
    """For how long new receivers then learn alone."""
    start_from: str | None = None
    """A run folder, whose agents of the same seed are trained further; or one seed's folder."""
    start_with: str = "both"
    """Which of those agents are taken: the ``"senders"``, the ``"receivers"`` or ``"both"``."""
    frozen: str | None = None
    """A side that neither learns nor explores: ``"senders"`` or ``"receivers"``."""

    def __post_init__(self) -> None:
        check_count("rounds", self.rounds)
        check_count("batch_size", self.batch_size)
        check_number("rate", self.rate, positive=True)
        check_choice("reset_choice", self.reset_choice, ("all", "oldest", "random"))
        check_choice("start_with", self.start_with, (*SIDES, "both"))
        check_choice("frozen", self.frozen, (*SIDES, None))
        check_flag("scramble_failures", self.scramble_failures)
        if self.scramble_failures and not self.imitation_rounds:
            raise ValueError("scramble_failures needs imitation_rounds.")
        if not isinstance(self.start_from, str | None):
            raise ValueError(f"start_from must be the path of a folder; got {self.start_from!r}.")
        if self.start_with != "both" and self.start_from is None:
            raise ValueError("start_with needs start_from, the folder that holds those agents.")
        for side, phase in zip(SIDES, ("imitation_rounds", "warm_up_rounds"), strict=True):
            check_count(side, self.members(side), most=MAX_MEMBERS)
            check_count(f"reset_{side}_every", self.reset_every(side), least=0)
            check_count(phase, getattr(self, phase), least=0)
            if getattr(self, phase) and not self.reset_every(side):
                raise ValueError(f"{phase} is for new {side}, so it needs reset_{side}_every.")
        for side in SIDES:
            if self.reset_every(side):
                self._check_resets(side)

    def members(self, side: str) -> int:
        return self.senders if side == SENDERS else self.receivers

    def reset_every(self, side: str) -> int:
        return self.reset_senders_every if side == SENDERS else self.reset_receivers_every

    def _check_resets(self, side: str) -> None:
        name, every = f"reset_{side}_every", self.reset_every(side)
        apart = self.imitation_rounds + self.warm_up_rounds
        if self.frozen == side:
            raise ValueError(f"Frozen {side} would never learn after a reset. Leave {name} out.")
        if self.frozen == SENDERS and self.warm_up_rounds:
            raise ValueError("With frozen senders, receivers always learn alone: drop the warm-up.")
        if every < apart + self.batch_size:
            raise ValueError(
                f"{name} counts rounds, and must leave room for a batch of {self.batch_size:,} "
                f"after {apart:,} of imitation and warm-up; got {every:,}."
            )
        if 2 * every > self.rounds:
            raise ValueError(
                f"{name}={every:,} would reset nobody in rounds={self.rounds:,}, as the last "
                f"{side} also get that many rounds to learn."
            )
