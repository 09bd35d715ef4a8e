"""Scores that a user defines."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from pathlib import Path

from emcomm_baselines.training.user_code import run_file
from emcomm_benchmarks.scoring.labels import LABELS, PERCENTAGES
from emcomm_envs import Game, Policy
from emcomm_envs.checks import check_choice, check_flag

Measure = Callable[[Game, Mapping[str, Policy]], float]
"""Given the game on its training split, and trained policies by seat. NaN stands for undefined."""

COLUMNS = ("cell", "seed", "status", "round", "method", "env_id", "error", "train_rounds")
"""They stand beside the scores, in tables and curves."""


@dataclass(frozen=True)
class Metric:
    """A score of your own, which then appears in a run's record, tables and figures.

    >>> def on_training_split(game, policies):
    ...     return emcomm_envs.evaluate(game, policies, split="train").accuracy
    >>> metric = Metric(on_training_split, label="Seen objects", percent=True)
    >>> metric(emcomm_envs.make_game("emcomm/signal-v0"), emcomm_envs.scripted("emcomm/signal-v0"))
    1.0
    """

    measure: Measure
    """Given the game on its training split and the policies by seat, it returns a number."""
    _: KW_ONLY
    name: str = ""
    """Its key in a record; by default the function's name."""
    label: str = ""
    """Its title in a table; by default made from the name."""
    percent: bool = False
    """Whether it is a share of 1, to be shown as a percentage."""

    def __post_init__(self) -> None:
        if not callable(self.measure):
            raise ValueError(
                f"A metric is a function of a game and its policies; got {self.measure!r:.100}."
            )
        name = self.name or getattr(self.measure, "__name__", "")
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"A metric needs a word for a name: Metric(..., name=); got {name!r}.")
        if name in (*LABELS, *PERCENTAGES, *COLUMNS):
            raise ValueError(f"Records have their own {name}. Give your metric another name.")
        check_flag("percent", self.percent)
        object.__setattr__(self, "name", name)

    def __call__(self, game: Game, policies: Mapping[str, Policy]) -> float:
        value: object = self.measure(game, policies)
        if getattr(value, "shape", None) == ():  # a scalar of NumPy or torch
            value = value.item()  # type: ignore[attr-defined]
        if not isinstance(value, Real) or abs(float(value)) == float("inf"):
            raise ValueError(f"{self.name} must give one finite number; got {value!r:.100}.")
        return float(value)


def as_metrics(given: Iterable[Metric | Measure | str]) -> list[Metric]:
    """Text is ``FILE.py:NAME``, which runs that file."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise ValueError(f"metrics takes a list, of functions or of Metrics; got {given!r:.100}.")
    found = [_in_file(each) if isinstance(each, str) else each for each in given]
    metrics = [each if isinstance(each, Metric) else Metric(each) for each in found]
    names = [metric.name for metric in metrics]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"Two metrics are named {repeated}.")
    return metrics


def _in_file(source: str) -> Measure:
    file, _, name = source.rpartition(":")
    if not file.endswith(".py"):
        raise ValueError(f"A metric is named as FILE.py:NAME; got {source!r}.")
    defined = {key: x for key, x in run_file(Path(file).expanduser()).items() if callable(x)}
    check_choice(f"metric in {file}", name, defined)
    measure: Measure = defined[name]
    return measure
