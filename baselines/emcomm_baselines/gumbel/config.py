"""The settings of ``gumbel`` and ``gumbel-il``."""

from dataclasses import dataclass

from emcomm_envs.checks import check_choice, check_count, check_flag, check_number


@dataclass(frozen=True)
class GumbelConfig:
    """The defaults are those that produced the paper's ramp results, not its Table 13."""

    epochs: int = 400
    batch_size: int = 32
    batches_per_epoch: int | None = None
    """By default 32; in a comparison, as many of those as fit into the training referents."""
    oracle_epochs: int = 100
    """Epochs of pretraining the senders' encoders on the task, with no channel; 0 for none."""
    receivers: int = 3
    reset_every: int = 40
    """Replace all receivers after this many epochs; 0 for never."""
    select_every: int = 40
    """How often the agents stand as a candidate; the best on training pairs is kept."""
    sender_rate: float = 1e-3
    receiver_rate: float = 3e-3
    start_temperature: float = 3.0
    end_temperature: float = 1.0
    soft_epochs: int = 30
    """Epochs of soft samples, before straight-through ones."""
    entropy_weight: float = 0.03
    entropy_floor: float = 0.1
    """A head's entropy is rewarded while it is below this share of its maximum."""
    max_gradient_norm: float = 1.0
    train_on_ties: bool = True
    """Also train on pairs with tied attributes, whose target is then 0."""
    precision: str = "auto"
    """Of the encoders' products: ``"float32"``, ``"bfloat16"``, or the latter where it is fast."""

    def __post_init__(self) -> None:
        for name in ("epochs", "select_every"):
            check_count(name, getattr(self, name), most=10**7)
        for name in ("oracle_epochs", "reset_every", "soft_epochs"):
            check_count(name, getattr(self, name), least=0, most=10**7)
        if self.batches_per_epoch is not None:
            check_count("batches_per_epoch", self.batches_per_epoch, most=10**5)
        check_count("batch_size", self.batch_size, most=2**16)
        check_count("receivers", self.receivers, most=1_000)
        for name in ("sender_rate", "receiver_rate", "start_temperature", "end_temperature"):
            check_number(name, getattr(self, name), positive=True)
        check_number("max_gradient_norm", self.max_gradient_norm, positive=True)
        check_number("entropy_weight", self.entropy_weight)
        check_number("entropy_floor", self.entropy_floor)
        check_flag("train_on_ties", self.train_on_ties)
        check_choice("precision", self.precision, ("auto", "float32", "bfloat16"))

    def temperature(self, epoch: int) -> float:
        share = epoch / max(self.epochs - 1, 1)
        return self.start_temperature + share * (self.end_temperature - self.start_temperature)
