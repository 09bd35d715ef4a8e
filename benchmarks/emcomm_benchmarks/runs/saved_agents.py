"""A run's agents, as the commands that read its folder load them."""

from pathlib import Path

from emcomm_baselines.methods.registry import METHODS, load_pairings
from emcomm_baselines.training.stored_games import game_of, read_plan
from emcomm_benchmarks.runs.own_methods import current_program
from emcomm_benchmarks.runs.records import headline_scores
from emcomm_benchmarks.runs.run_folder import RunFolder, plan_and_seeds
from emcomm_benchmarks.scoring.protocol import Deal, play
from emcomm_envs import Game
from emcomm_envs.trained import TrainedPolicies

TOLERANCE = 0.005
"""Another processor's rounding may flip a few answers."""


def saved_team(folder: Path, seed: int | None, data: Path) -> tuple[Game, TrainedPolicies]:
    """The game and the first pairing of one seed; by default of the run's first."""
    plan, saved = plan_and_seeds(folder)
    seed = saved[0] if seed is None else seed
    policies = saved_pairings(folder, seed, data)[0]
    return game_of(plan, seed, data, folder), policies


def saved_pairings(folder: Path, seed: int, data: Path = Path()) -> list[TrainedPolicies]:
    """Weights may still fit a user's edited method, so its agents must then repeat their score."""
    pairings, run = load_pairings(folder, seed), RunFolder(folder).run(seed)
    if run is None or (method := (plan := read_plan(folder))["method"]) in METHODS:
        return pairings
    if current_program(method).checksum in run.get("code", ()):
        return pairings
    game = game_of(plan, seed, data, folder)
    result = play(game, pairings, "test", Deal.of(plan, seed))
    for name in headline_scores(run):
        role = name.partition("/")[2]
        found = result.rewards[game.roles[role].seats[0]] if role else result.accuracy
        if abs(found - run["scores"][name]) > TOLERANCE:
            raise ValueError(
                f"The code of {method} has changed, and seed {seed} of {folder} now has a {name} "
                f"of {found:.3f}, not {run['scores'][name]:.3f}. Use the code that trained it."
            )
    return pairings
