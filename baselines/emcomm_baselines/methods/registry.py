"""Every method by name, and the calls that all of them share."""

import dataclasses
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emcomm_baselines.lazimpa.config import LazimpaConfig
from emcomm_baselines.methods.curves.config import CurvesConfig
from emcomm_baselines.methods.general.methods import GENERAL_METHODS
from emcomm_baselines.methods.gumbel.config import GumbelConfig
from emcomm_baselines.methods.gumbel_plus.config import GumbelPlusConfig
from emcomm_baselines.methods.ppo.config import PPOConfig
from emcomm_baselines.methods.reinforce.config import ReinforceConfig
from emcomm_baselines.methods.rnn.methods import RNN_METHODS
from emcomm_baselines.training.agent_files import SHIPPED_FOLDER, agents_file, training_of
from emcomm_baselines.training.method import BaseMethod, Recipe
from emcomm_baselines.training.stored_games import game_of, read_plan
from emcomm_baselines.training.user_code import run_file
from emcomm_envs import Game, make_game
from emcomm_envs.checks import check_choice
from emcomm_envs.extras import MissingExtraError, needs_extra
from emcomm_envs.trained import TrainedPolicies, Training

if TYPE_CHECKING:
    from emcomm_baselines.training.measuring import Metric
    from emcomm_baselines.training.trained import Trained, TrainedAgents
    from emcomm_baselines.training.trial import Trial

_BUNDLED: list[BaseMethod] = [
    Recipe(
        "gumbel-il",
        "gradients",
        GumbelConfig(),
        "emcomm_baselines.methods.gumbel.training",
        summary="Gumbel-Softmax against three receivers that are replaced every 40 epochs",
    ),
    Recipe(
        "gumbel",
        "gradients",
        GumbelConfig(receivers=1, reset_every=0),
        "emcomm_baselines.methods.gumbel.training",
        summary="The same against one receiver that is never replaced",
    ),
    Recipe(
        "lazimpa-gumbel",
        "gradients",
        GumbelConfig(receivers=1, reset_every=0, entropy_weight=0.0, laziness=0.01, impatient=True),
        "emcomm_baselines.methods.gumbel.training",
        summary="The physics paper's LazImpa: low entropy, and a receiver for each beginning of a "
        "message",
    ),
    Recipe(
        "gumbel-il-plus",
        "gradients",
        GumbelPlusConfig(),
        "emcomm_baselines.methods.gumbel_plus.training",
        summary="Our own recipe for comparisons: small senders and additive receivers, with no "
        "pretraining",
    ),
    Recipe(
        "reinforce",
        "reward",
        ReinforceConfig(),
        "emcomm_baselines.methods.reinforce.training",
        plays_in_turns=True,
        summary="Independent policy gradients, from observations and rewards alone",
    ),
    Recipe(
        "ppo",
        "reward",
        PPOConfig(),
        "emcomm_baselines.methods.ppo.training",
        plays_in_turns=True,
        summary="Stable-Baselines3's PPO, one independent policy for each role",
    ),
    Recipe(
        "lazimpa",
        "answer",
        LazimpaConfig(),
        "emcomm_baselines.methods.lazimpa.training",
        summary="A lazy speaker and an impatient listener, for short messages",
    ),
    Recipe(
        "curves",
        "answer",
        CurvesConfig(),
        "emcomm_baselines.methods.curves.training",
        summary="Contrastive agents that find a drawing by gradient ascent",
    ),
    Recipe(
        "curves-plus",
        "answer",
        CurvesConfig(
            rounds=1_000,
            perspectives=16,
            digit_encoder="cells",
            pixel_scale=1.0,
            distortion=0.15,
            perception_rate=2e-3,
        ),
        "emcomm_baselines.methods.curves.training",
        summary="Our own CURVES, which embeds each occupied cell of a grid alone",
    ),
    *RNN_METHODS,
    *GENERAL_METHODS,
]
METHODS = {method.name: method for method in _BUNDLED}
_registered: dict[str, BaseMethod] = {}


def register_method(method: BaseMethod) -> None:
    """Make a method of your own known by its name in this process, as for loading its agents.

    Args:
        method: A :class:`Method`, whose name no bundled method has.

    >>> from dataclasses import replace
    >>> register_method(replace(METHODS["reinforce-plus"], name="mine"))
    >>> trained = train("mine", "emcomm/signal-v0", rounds=512)
    """
    _registered[method.name] = find_method(method)


def run_code(path: Path) -> dict[str, Any]:
    """What a Python file defines. The methods among that are registered."""
    defined = run_file(path)
    first_with: dict[str, str] = {}
    for variable, value in defined.items():
        if isinstance(value, BaseMethod) and value.name not in METHODS:
            first = first_with.setdefault(value.name, variable)
            if defined[first].code() != value.code():
                raise ValueError(
                    f"In {path}, {first} and {variable} are both named {value.name!r}, and runs "
                    "know a method only by its name. Give each its own, as in replace(method, "
                    'name="other", ...).'
                )
            register_method(value)
    return defined


def find_method(method: str | BaseMethod, allow_file: bool = False) -> BaseMethod:
    """With ``allow_file``, it may be ``"FILE.py:NAME"``, which no stored file may ask for."""
    if isinstance(method, BaseMethod):
        if METHODS.get(method.name, method) != method:
            raise ValueError(f"{method.name} is a bundled method. Give yours another name.")
        return method
    file, _, name = str(method).rpartition(":")
    if allow_file and file.endswith(".py"):
        defined = run_code(Path(file).expanduser())
        methods = [x for x, value in defined.items() if isinstance(value, BaseMethod)]
        if name not in methods:
            there = f"It has {', '.join(methods)}" if methods else "It has none"
            raise ValueError(f"{file} has no Method called {name!r}. {there}.")
        return find_method(defined[name])
    if allow_file and str(method).endswith(".py"):
        raise ValueError(f"Name the Method in that file too, as in {method}:method.")
    known = _registered | METHODS
    check_choice("method", method, known)
    return known[method]


def train(
    method: str | BaseMethod,
    game: str | Game,
    seed: "int | Trial" = 0,
    device: str = "cpu",
    *,
    measure_every: int = 0,
    metrics: "Mapping[str, Metric] | None" = None,
    on_measure: Callable[[dict[str, float]], object] | None = None,
    **settings: Any,
) -> "Trained":
    """Train one seed in this process, on a game's training split.

    Args:
        method: A :class:`Method`, a method's name, or ``"FILE.py:NAME"``.
        game: A registered id, or a :class:`~emcomm_envs.Game`.
        seed: Decides all that is random. A :class:`Trial` may stand for it and for the following
            arguments, to add checkpoints and progress.
        device: Where torch computes, such as ``"cuda"``.
        measure_every: Score the agents each time that so many rounds have been played.
        metrics: Further scores by name, each a function of the game and the policies by seat.
        on_measure: Is given the round and the scores of each measurement.
        settings: Changes to the method's own.

    >>> trained = train("reinforce-plus", "emcomm/signal-v0", seed=0, rounds=5_120)
    >>> print(emcomm_envs.evaluate(trained.game, trained.policies).accuracy)
    """
    chosen = find_method(method, allow_file=True)
    config = chosen.configured(settings)
    with needs_extra("train"):
        from emcomm_baselines.training.trial import Trial

    game = make_game(game, split="train")
    chosen.check(game, config)
    measuring: dict[str, Any] = {"measure_every": measure_every, "metrics": metrics or {}}
    if isinstance(seed, Trial) and (measure_every or metrics or on_measure):
        raise ValueError("Give measure_every, metrics and on_measure to the Trial itself.")
    trial = (
        seed if isinstance(seed, Trial) else Trial(seed, device, on_measure=on_measure, **measuring)
    )
    with trial.running(chosen, config, game):
        trained = chosen.fit(game, config, trial)
    return dataclasses.replace(trained, game=game, measured=trial.measured())


def save(path: str | Path, method: str | BaseMethod, trained: "Trained") -> None:
    """Write trained agents to a file. :func:`load` finds ``agents.safetensors`` in a folder.

    Args:
        path: The file to write.
        method: The one that trained them, or its name.
        trained: What :func:`train` returned.

    >>> trained = train("reinforce-plus", "emcomm/signal-v0", rounds=512)
    >>> save("mine/agents.safetensors", "reinforce-plus", trained)
    >>> sorted(load("mine"))
    ['receiver_0', 'sender_0']
    """
    from emcomm_baselines.training.tensor_files import save_tensors

    name = find_method(method, allow_file=True).name
    shape = dataclasses.asdict(trained.agents.spec)
    assert trained.game
    checksum, fold, rules = dataclasses.astuple(Training.on(trained.game))
    header = {"method": name, "shape": shape, "trained_on": (checksum, fold), "rules": rules}
    save_tensors(Path(path).expanduser(), trained.agents.state_dict(), header)


def load(
    run_folder: str | Path, seed: int | None = None, method: str | BaseMethod | None = None
) -> TrainedPolicies:
    """Load trained agents as policies by seat, whose ``game`` is the one that they trained in.

    Args:
        run_folder: A run folder, or else a name in :data:`SHIPPED_AGENTS`.
        seed: Whose agents are loaded; by default the lowest seed's.
        method: A method of your own, unless it is registered.

    >>> agents = load("signal")
    >>> emcomm_envs.evaluate(agents.game, agents).accuracy
    1.0
    """
    return load_pairings(run_folder, seed, method)[0]


def load_pairings(
    run_folder: str | Path, seed: int | None = None, method: str | BaseMethod | None = None
) -> list[TrainedPolicies]:
    """Load policies by seat once for each pairing. Only a population has several.

    Args:
        run_folder: As for :func:`load`.
        seed: As for :func:`load`.
        method: As for :func:`load`.

    >>> len(load_pairings("signal"))
    1
    """
    file = agents_file(run_folder, seed).absolute()
    agents, header = _read(file, method)
    game, training = partial(_game_of, file), training_of(header)
    if "rules" not in header:  # as 0.1.0 saved them, so only their run can tell
        with suppress(ValueError, OSError, MissingExtraError):
            training = dataclasses.replace(training, rules=Training.on(game()).rules)
    return [TrainedPolicies(policies, training, game) for policies in agents.pairings()]


def load_agents(
    run_folder: str | Path, seed: int | None = None, method: str | BaseMethod | None = None
) -> "TrainedAgents":
    """Load trained agents as one torch module, to inspect their weights.

    Args:
        run_folder: As for :func:`load`.
        seed: As for :func:`load`.
        method: As for :func:`load`.

    >>> weights = load_agents("signal").state_dict()
    """
    return _read(agents_file(run_folder, seed), method)[0]


def _read(file: Path, method: str | BaseMethod | None) -> tuple["TrainedAgents", dict[str, Any]]:
    with needs_extra("train"):
        from emcomm_baselines.training.tensor_files import load_tensors

    tensors, header = load_tensors(file)
    name = header["method"]
    if method is None and name not in _registered | METHODS:
        raise ValueError(
            f"{file} holds agents of the method {name!r}, whose code is not loaded. Name it with "
            "--code FILE.py, or in Python with method=."
        )
    chosen = find_method(name) if method is None else find_method(method, allow_file=True)
    if chosen.name != name:
        raise ValueError(f"{file} holds agents of the method {name!r}, not of {chosen.name!r}.")
    return chosen.restore(header["shape"], tensors), header


def _game_of(file: Path) -> Game:
    folder = file.parent
    if folder == SHIPPED_FOLDER:
        return make_game(f"emcomm/{file.stem}-v0")
    if not (seed := folder.name.removeprefix("seed-")).isdecimal():
        raise FileNotFoundError(f"{file} is in no run folder, so its game is not known.")
    return game_of(read_plan(folder.parent), int(seed), run_folder=folder.parent)
