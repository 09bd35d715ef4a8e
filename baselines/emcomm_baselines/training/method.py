"""What a method is. Describing one loads no torch."""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from emcomm_baselines.training.config import Config
from emcomm_envs import Game, Symbols
from emcomm_envs.building import parameters_of
from emcomm_envs.checks import check_choice
from emcomm_envs.extras import needs_extra

if TYPE_CHECKING:
    from torch import Tensor, nn

    from emcomm_baselines.training.optimisers import Optimiser
    from emcomm_baselines.training.spec import AgentSpec
    from emcomm_baselines.training.step import Step
    from emcomm_baselines.training.trained import Trained, TrainedAgents
    from emcomm_baselines.training.trial import Trial

TRACKS = ("gradients", "answer", "reward")

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "bool": ((bool,), "True or False"),
    "int": ((int,), "a whole number"),
    "float": ((int, float), "a number"),
}

AgentFactory = Callable[["AgentSpec", Any], "nn.Module"]
Look = Callable[[NDArray[np.int64]], "Tensor"]


@dataclass(frozen=True)
class Deferred:
    """A function or class, given as ``"module:name"``, that is imported when it is called."""

    path: str

    def resolved(self) -> Any:
        with needs_extra("train"):
            return resolve_name(self.path)

    def __call__(self, *arguments: Any) -> Any:
        return self.resolved()(*arguments)


def resolved(part: Callable[..., Any]) -> Any:
    return part.resolved() if isinstance(part, Deferred) else part


@dataclass(frozen=True)
class BaseMethod(ABC):
    name: str
    """What records and saved agents call it."""
    track: str
    """What learners get: ``"gradients"`` through the channel, the right ``"answer"``, or only
    the ``"reward"``."""
    config: Any
    """A frozen dataclass of the default settings."""
    _: KW_ONLY
    summary: str = ""

    def __post_init__(self) -> None:
        letters = self.name.replace("-", "_") if isinstance(self.name, str) else ""
        if not letters.isidentifier():
            raise ValueError(f"A method's name is a word such as 'my-method'; got {self.name!r}.")
        check_choice("track", self.track, TRACKS)

    def configured(self, changes: Mapping[str, Any]) -> Any:
        settings = dataclasses.asdict(self.config)
        for name in changes:
            if name not in settings and name in parameters_of(Symbols) + parameters_of(Game):
                raise ValueError(
                    f"Unknown setting {name!r}. That is an option of the game, so give it to "
                    "make_game, or after --options."
                )
            check_choice("setting", name, settings)
        return dataclasses.replace(self.config, **changes)

    @abstractmethod
    def check(self, game: Game, config: Any) -> None:
        """Raise a ``ValueError`` if it cannot play that game."""

    @abstractmethod
    def fit(self, game: Game, config: Any, trial: "Trial") -> "Trained": ...

    @abstractmethod
    def restore(self, shape: Mapping[str, Any], tensors: Mapping[str, "Tensor"]) -> "TrainedAgents":
        """Its agents, from what was saved of them."""

    @abstractmethod
    def code(self) -> list[object]:
        """The functions, classes and modules that it consists of."""


@dataclass(frozen=True)
class Method(BaseMethod):
    """A way to train agents. The toolkit deals, seats, measures, saves and resumes for it.

    Args:
        name: What records and saved agents call it.
        track: What learners get: ``"gradients"`` through the channel, the right ``"answer"``, or
            only the ``"reward"``.
        config: The default settings, as a :class:`Config` or an instance of a subclass.
        summary: A line that describes it.
        agents: For each role, what builds its ``torch.nn.Module`` from an :class:`AgentSpec` and
            the settings; or one such factory for all roles.
        update: Plays at least one batch through its :class:`Step`, and learns from it.
        optimiser: Builds an agent's own, from the agent, its spec and the settings. By default it
            is Adam at the ``rate`` of the settings.
        prepare: Given each untrained agent, its spec, the game and ``look``, fits what the agent
            takes from the data before it learns. ``look`` turns ``game.perspectives(...)`` into the
            frames that this agent would see. A loaded agent has all in its ``state_dict``.
        check_game: Given a game and the settings, raises a ``ValueError`` if they do not suit.

    >>> from emcomm_baselines.agents import RecurrentAgent
    >>> def update(step):
    ...     step.learn(step.play().answer_loss().mean())
    >>> method = Method("mine", "gradients", Config(), lambda spec, _: RecurrentAgent(spec), update)
    >>> trained = train(method, "emcomm/signal-v0", rounds=512)
    """

    agents: AgentFactory | Mapping[str, AgentFactory]
    update: Callable[["Step"], object]
    optimiser: Callable[["nn.Module", "AgentSpec", Any], "Optimiser"] | None = None
    prepare: Callable[[Any, "AgentSpec", Game, Look], None] | None = None
    check_game: Callable[[Game, Any], None] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        kind = type(self.config)
        if not isinstance(self.config, Config) or "__dataclass_fields__" not in vars(kind):
            raise ValueError(
                "A method's settings are an instance of a class that extends "
                "emcomm_baselines.Config and has @dataclass(frozen=True) above it; got "
                f"{self.config!r:.100}."
            )
        unannotated = set(vars(kind)) & set(dataclasses.asdict(self.config))
        if unannotated := unannotated - set(kind.__annotations__):
            name = min(unannotated)
            example = f"{name}: {type(vars(kind)[name]).__name__} = {vars(kind)[name]!r}"
            raise ValueError(f"{kind.__name__}.{name} needs a type, as in `{example}`.")
        self.configured({})
        for part in self._parts():
            if not callable(part) or (hasattr(part, "forward") and not isinstance(part, type)):
                raise ValueError(
                    "A method is made of functions and classes, which the toolkit calls to build "
                    f"each agent and to update them; got {part!r:.100}."
                )
        if hasattr(self.optimiser, "step"):
            raise ValueError(
                "optimiser is a function that builds one, such as `lambda agent, spec, settings: "
                "torch.optim.SGD(agent.parameters(), settings.rate)`."
            )

    def configured(self, changes: Mapping[str, Any]) -> Any:
        defaults = dataclasses.asdict(self.config)
        settings = {x: _storable(x, value) for x, value in {**vars(self.config), **changes}.items()}
        config = super().configured({x: settings[x] for x in (*defaults, *changes)})
        Config.__post_init__(config)  # in case a subclass has replaced it
        for field in dataclasses.fields(config):
            if field.name in changes:
                _check_type(field, defaults[field.name], settings[field.name])
        return config

    def factory(self, role: str) -> AgentFactory:
        if not isinstance(self.agents, Mapping):
            return self.agents
        if role not in self.agents:
            raise ValueError(
                f"{self.name} has no agent for the role {role!r} of this game; it has agents for "
                f"{', '.join(map(repr, self.agents))}."
            )
        return self.agents[role]

    def check(self, game: Game, config: Any) -> None:
        for role in game.roles:
            self.factory(role)
        about_sides = config.senders > 1 or config.reset_senders_every or config.frozen
        if all(role.role.answers is not None for role in game.roles.values()) and (
            about_sides or config.start_with != "both"
        ):
            raise ValueError(
                "Every role of this game answers, so it has receivers and no senders. Leave out "
                "senders, reset_senders_every, frozen and start_with."
            )
        if config.scramble_failures and not (
            isinstance(game.channel, Symbols) and game.has_accuracy
        ):
            raise ValueError("scramble_failures needs a game over symbols that has an accuracy.")
        if self.check_game:
            self.check_game(game, config)

    def fit(self, game: Game, config: Any, trial: "Trial") -> "Trained":
        from emcomm_baselines.training.trainer import fit

        return fit(self, game, config, trial)

    def restore(self, shape: Mapping[str, Any], tensors: Mapping[str, "Tensor"]) -> "TrainedAgents":
        from emcomm_baselines.training.population import Population

        return Population.restore(self, shape, tensors)

    def code(self) -> list[object]:
        return [resolved(part) for part in self._parts()]

    def _parts(self) -> list[Callable[..., Any]]:
        agents = self.agents.values() if isinstance(self.agents, Mapping) else [self.agents]
        return [
            self.update,
            *agents,
            *filter(None, [self.optimiser, self.prepare, self.check_game]),
        ]


@dataclass(frozen=True)
class Recipe(BaseMethod):
    """A method that deals and plays for itself, in :class:`Stage` objects, as a paper did."""

    module: str
    """Has ``check(game, config)``, ``train(game, config, trial)`` and ``Agents``."""
    plays_in_turns: bool = False
    """Whether it plays any game, or only one-shot games that have an accuracy."""

    def check(self, game: Game, config: Any) -> None:
        if not self.plays_in_turns and not (game.is_one_shot and game.has_accuracy):
            raise ValueError(
                "This method needs a game in which senders speak once and a receiver gives the "
                "right answer. For this one, use a method such as reinforce or ppo."
            )
        self.implementation().check(game, config)

    def fit(self, game: Game, config: Any, trial: "Trial") -> "Trained":
        trained: Trained = self.implementation().train(game, config, trial)
        return trained

    def restore(self, shape: Mapping[str, Any], tensors: Mapping[str, "Tensor"]) -> "TrainedAgents":
        agents: TrainedAgents = self.implementation().Agents.restore(shape, tensors)
        return agents

    def code(self) -> list[object]:
        return [self.implementation()]

    def implementation(self) -> ModuleType:
        with needs_extra("train"):
            return import_module(self.module)


def _check_type(field: dataclasses.Field[Any], default: object, value: object) -> None:
    """A word from the command line, such as ``no``, would otherwise count as true."""
    types, wanted = _TYPES.get(getattr(field.type, "__name__", str(field.type)), ((), ""))
    if type(default) in types and type(value) not in types and value is not None:
        if types == (bool,) and value in (0, 1):
            return
        raise ValueError(f"{field.name} must be {wanted}; got {value!r:.100}.")


def _storable(name: str, value: object) -> object:
    """A setting in the form in which it comes back from a file, where lists become tuples."""
    if isinstance(value, list | tuple):
        return tuple(_storable(name, part) for part in value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise ValueError(
        f"Settings are stored with the agents, so {name} must be a number, a text, None or a tuple "
        f"of those; got {value!r:.100}."
    )
