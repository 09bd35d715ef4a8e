"""What is stored of a release, and how it is measured. Both the release and the tests run this."""

import dataclasses
import hashlib
import platform
from pathlib import Path

import numpy as np
import torch
from gymnasium.spaces import Box

import emcomm_baselines
import emcomm_envs

STORED = Path(__file__).parent / "0.1.0"
CIFAR = {"data": str(STORED / "data" / "cifar.npz")}
PHYSICS101 = {"data": str(STORED / "data" / "physics101_spring.npz")}
SHIPPED = [
    *("signal", "attributes", "zipf", "ramp", "ramp_damping", "flat_drop", "collision"),
    *("spring_mass", "abstract_scenes", "greg_onehot", "greg_shared", "greg_unshared"),
]
GAMES = {name: (name, {}) for name in SHIPPED} | {
    "cifar_attributes": ("cifar_attributes", CIFAR),
    "cifar_categories": ("cifar_categories", CIFAR),
    "physics101": ("physics101", PHYSICS101),
    "noisy-words": ("zipf", {"noise": 0.2, "max_len": 4, "length_cost": 0.01}),
    "noisy-vectors": (
        "attributes",
        {"channel": "continuous", "noise": 0.1, "task": "discrimination"},
    ),
    "ties": ("ramp", {"senders_per_scene": 3, "ties": True, "views": "random"}),
    "context": ("greg_onehot", {"channel": "symbols", "sender_sees_context": True}),
    "pixels": ("greg_onehot", {"channel": "pixels", "features": 6, "composition_size": 3}),
}
EVALUATED = ("accuracy", "reward", "question_accuracy", "chance", "rounds", "shuffled_accuracy")

GUMBEL = {
    **{"epochs": 4, "oracle_epochs": 2, "select_every": 2, "soft_epochs": 1},
    **{"batches_per_epoch": 2, "encoder_widths": (4, 4), "receiver_widths": (4,)},
}
LAZIMPA = {
    "steps": 6,
    "batch_size": 16,
    **{f"{who}_{size}": 4 for who in ("speaker", "listener") for size in ("hidden", "embedding")},
}
TRAININGS = {
    "gumbel-il": ("ramp", {"senders_per_scene": 2}, GUMBEL | {"reset_every": 2}),
    "gumbel": ("attributes", {"task": "discrimination"}, GUMBEL | {"oracle_epochs": 0}),
    "lazimpa-gumbel": ("signal", {"max_len": 2}, GUMBEL | {"oracle_epochs": 0}),
    "gumbel-il-plus": (
        "spring_mass",
        {"encoder": "raw"},
        {"epochs": 4, "reset_every": 2, "components": 2, "hidden": 4},
    ),
    "reinforce": ("greg_onehot", {"channel": "continuous"}, {"rounds": 1024, "hidden": 4}),
    "ppo": ("spring_mass", {"encoder": "raw"}, {"rounds": 1024, "hidden": 4}),
    "lazimpa": ("zipf", {"inputs": 10, "max_len": 5, "vocab_size": 4}, LAZIMPA),
    "curves": ("greg_onehot", {}, {"rounds": 4}),
    "curves-plus": ("greg_unshared", {}, {"rounds": 3, "perspectives": 2}),
}
"""The game, its options and the settings of each method."""
CHANGED_DEFAULTS = {
    x: {"rate": 0.003, "layers": 2, "weight_decay": 0.0} for x in ("ppo", "reinforce")
} | {"curves": {"training_search": "quick", "scoring_search": "careful"}}
"""As they were in that release."""
WITH_FILES = [method for method in TRAININGS if not method.startswith("curves")]
"""The others' networks have no small size. The shipped agents stand for them."""


def machine():
    """Floating-point results repeat to the bit only where this is the same."""
    capabilities = torch.cpu.get_capabilities()
    kind = f"{capabilities['cpu_name']}, bfloat16 {bool(capabilities.get('avx512_bf16'))}"
    return f"{kind}, {platform.system()}, torch {torch.__version__.partition('+')[0]}"


def summary(arrays):
    """A checksum of the bytes, and a few weighted sums that survive another machine's rounding."""
    arrays = [np.asarray(array) for array in arrays]
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    numbers = np.nan_to_num(np.concatenate([array.ravel() for array in arrays], dtype=float))
    sums = [float(np.abs(numbers[start::7]).sum()) for start in range(3)]
    return {"bytes": hasher.hexdigest()[:24], "sums": sums}


def game_of(name, options):
    return emcomm_envs.make_game(f"emcomm/{name}-v0", **options)


def random_actions(space, rng, batch):
    shape = (*batch, *space.shape)
    if isinstance(space, Box):
        return rng.uniform(space.low, space.high, shape).astype(np.float32)
    return rng.integers(getattr(space, "nvec", None) if space.shape else space.n, size=shape)


def rollout(env, batch=()):
    """Everything that two episodes of random play return."""
    rng, seats = np.random.default_rng(0), env.possible_agents
    for seed in (3, None):
        yield from env.reset(seed=seed)[0].values()
        while env.agents:
            actions = {seat: random_actions(env.action_space(seat), rng, batch) for seat in seats}
            *by_seat, infos = env.step(actions)
            yield from (part[seat] for part in by_seat for seat in seats)
            yield from (infos[seat][key] for seat in seats for key in sorted(infos[seat]))
            yield env.state()


def spaces(env):
    return [f"{x} {env.observation_space(x)} {env.action_space(x)}" for x in env.possible_agents]


def evaluation(game, policies, **options):
    result = dataclasses.asdict(emcomm_envs.evaluate(game, policies, **options))
    return {name: result[name] for name in EVALUATED}


def played(case):
    game = game_of(*GAMES[case])
    env = emcomm_envs.make(game, rounds=2)
    return {
        "checksum": game.world.checksum,
        "spaces": spaces(env),
        "single": summary(rollout(env)),
        "batched": summary(rollout(emcomm_envs.make_batched(game, 5, split="test"), (5,))),
        "uniform": summary(rollout(emcomm_envs.UniformSpaces(emcomm_envs.make(game)))),
        "evaluate": evaluation(game, emcomm_envs.scripted(game), rounds=120, seed=1),
    }


def train(method, trial=1, **changes):
    name, options, settings = TRAININGS[method]
    settings = CHANGED_DEFAULTS.get(method, {}) | settings | changes
    return emcomm_baselines.train(method, game_of(name, options), trial, **settings)


def in_float32(method):
    has_precision = hasattr(emcomm_baselines.METHODS[method].config, "precision")
    return {"precision": "float32"} if has_precision else {}


def weights(trained):
    return summary(parameter.detach().numpy() for parameter in trained.agents.parameters())
