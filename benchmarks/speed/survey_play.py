"""The survey's games, methods and metrics."""

import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rounds import play, some_actions
from survey_case import Call, Case

import emcomm_baselines
import emcomm_envs
from emcomm_envs import Drawing, Game, drawing, metrics
from emcomm_envs.turns import RECEIVER

BATCH = 64
ROWS = 500
OUTSIDE_DATA = {
    "emcomm/cifar_attributes-v0": "cifar100.npz",
    "emcomm/cifar_categories-v0": "cifar100.npz",
    "emcomm/physics101-v0": "physics101_spring.npz",
}
FEW_EPOCHS = {"epochs": 2, "batches_per_epoch": 9}
# A game, settings that make the training short, and the setting that grows.
TRAININGS: dict[str, tuple[str, dict[str, int], str]] = {
    "gumbel-il": ("ramp", FEW_EPOCHS | {"oracle_epochs": 1}, "batch_size"),
    "gumbel": ("ramp", FEW_EPOCHS | {"oracle_epochs": 1}, "batch_size"),
    "lazimpa-gumbel": ("ramp", FEW_EPOCHS | {"oracle_epochs": 1}, "batch_size"),
    "gumbel-il-plus": ("ramp", {"epochs": 10}, "batch_size"),
    "reinforce": ("ramp", {"rounds": 2_560}, "rounds"),
    "ppo": ("ramp", {"rounds": 1_280}, "rounds"),
    "lazimpa": ("zipf", {"steps": 8}, "batch_size"),
    "curves": ("greg_unshared", {"rounds": 4}, "perspectives"),
    "curves-plus": ("greg_unshared", {"rounds": 4}, "perspectives"),
    "rnn-gumbel": ("attributes", {"rounds": 2_560}, "rounds"),
    "rnn-hybrid": ("attributes", {"rounds": 2_560}, "rounds"),
    "rnn-reinforce": ("attributes", {"rounds": 2_560}, "rounds"),
    "reinforce-plus": ("ramp", {"rounds": 2_560}, "rounds"),
    "hybrid-plus": ("ramp", {"rounds": 2_560}, "rounds"),
}


def play_cases(data: Path) -> Iterator[Case]:
    for env_id in emcomm_envs.ids():
        options = {"data": data / OUTSIDE_DATA[env_id]} if env_id in OUTSIDE_DATA else {}
        if all(path.exists() for path in options.values()):
            game = emcomm_envs.make_game(env_id, **options)
            yield from _interfaces(env_id.removeprefix("emcomm/").removesuffix("-v0"), game)
        else:
            print(f"Leaving out {env_id}: there is no {options['data']}.", file=sys.stderr)
    yield from _methods()
    yield from _metrics()


def _interfaces(name: str, game: Game) -> Iterator[Case]:
    """Each call plays a round, or in a vector one of the learner's turns.

    A single environment grows by its message, and a batch by its rounds.
    """

    def wordier(scale: int) -> Game:
        field = "weights" if isinstance(game.channel, Drawing) else "max_len"
        longer = {field: scale * getattr(game.channel, field)}
        return replace(game, channel=replace(game.channel, **longer))

    def all_seats(make: Callable[[Game], Any], scale: int) -> Call:
        return partial(play, make(wordier(scale)), some_actions(wordier(scale)))

    def batched(scale: int) -> Call:
        size = scale * BATCH
        return partial(play, emcomm_envs.make_batched(game, size), some_actions(game, size))

    def gymnasium(scale: int) -> Call:
        env = emcomm_envs.make_seat(wordier(scale))
        action = some_actions(wordier(scale))[RECEIVER]

        def play_seat() -> None:
            env.reset()
            while not env.step(action)[2]:
                pass

        return play_seat

    def vector(make: Callable[[Game, int], Any], scale: int) -> Call:
        env = make(game, scale * BATCH)
        env.reset()
        return partial(env.step, some_actions(game, scale * BATCH)[RECEIVER])

    def render(scale: int) -> Call:
        env = emcomm_envs.make(wordier(scale), render_mode="rgb_array")
        play(env, some_actions(env.game))
        return env.render

    message, rounds = "its message", f"{BATCH} rounds"
    yield Case(f"{name}, parallel", message, partial(all_seats, emcomm_envs.make))
    yield Case(f"{name}, AEC", message, partial(all_seats, emcomm_envs.make_aec))
    yield Case(f"{name}, batched", rounds, batched)
    yield Case(f"{name}, Gymnasium", message, gymnasium)
    yield Case(
        f"{name}, Gymnasium vector",
        rounds,
        partial(vector, partial(emcomm_envs.make_seat_vec, autoreset_mode="SAME_STEP")),
    )
    yield Case(f"{name}, SB3", rounds, partial(vector, emcomm_envs.make_sb3))
    yield Case(f"{name}, render", message, render)


def _methods() -> Iterator[Case]:
    def training(method: str, game: Game, settings: dict[str, int], grows: str, scale: int) -> Call:
        larger = settings | {grows: scale * settings[grows]}
        return partial(emcomm_baselines.train, method, game, **larger)

    for name, method in emcomm_baselines.METHODS.items():
        world, settings, grows = TRAININGS[name]
        settings = {grows: getattr(method.config, grows)} | settings
        game = emcomm_envs.make_game(f"emcomm/{world}-v0")
        size = f"{grows}={settings[grows]}"
        yield Case(f"method {name}", size, partial(training, name, game, settings, grows))


def _metrics() -> Iterator[Case]:
    def on_language(metric: Callable[..., object], scale: int) -> Call:
        rng = np.random.default_rng(0)
        return partial(metric, *(rng.integers(5, size=(scale * ROWS, n)) for n in (8, 2)))

    def on_drawings(metric: Callable[[Any], object], scale: int) -> Call:
        commands = np.random.default_rng(0).uniform(-1, 1, (2, 10, scale * 25, 20))
        return partial(metric, drawing.trajectory(commands))

    def topographic_scores(scale: int) -> Call:
        distances = np.random.default_rng(0).random((scale * ROWS, 5))
        return partial(metrics.topographic_scores, distances, distances < 0.4)

    def influence(scale: int) -> Call:
        chances = np.random.default_rng(0).dirichlet(np.ones(10), (scale * ROWS, 11))
        return partial(metrics.causal_influence, chances[:, 1:], chances[:, 0])

    exported = {name: getattr(metrics, name) for name in metrics.__all__}
    of_languages = {
        name: metric
        for name, metric in exported.items()
        if inspect.isfunction(metric) and "attributes" in inspect.signature(metric).parameters
    } | {
        "entropy": lambda messages, _: metrics.entropy(messages),
        "harris_segmentation": lambda messages, _: metrics.harris_segmentation(messages),
        "synchrony": lambda messages, _: metrics.synchrony(messages, messages[::-1]),
        "best_sender_posdis_eq2": partial(metrics.best_sender_posdis_eq2, senders=4),
        "permutation_null": partial(metrics.permutation_null, metrics.posdis),
    }
    for name, metric in of_languages.items():
        yield Case(f"metric {name}", f"{ROWS} messages", partial(on_language, metric))
    of_drawings = {"coherence": metrics.coherence, "hausdorff": lambda x: metrics.hausdorff(*x)}
    for name, measure in of_drawings.items():
        yield Case(f"metric {name}", f"{ROWS} drawings", partial(on_drawings, measure))
    yield Case("metric causal_influence", f"{ROWS} states", influence)
    yield Case("metric topographic_scores", f"{ROWS} drawings", topographic_scores)
