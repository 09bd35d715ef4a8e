"""Find trained agents, and the game that they can play."""

from pathlib import Path
from typing import Any

import emcomm_baselines
from emcomm_benchmarks.records import read_json
from emcomm_benchmarks.run_folder import RunFolder
from emcomm_envs import Game, evaluate, make_game
from emcomm_envs.evaluation import Policy

SHIPPED_BY_ID = {f"emcomm/{name}-v0": name for name in emcomm_baselines.SHIPPED_AGENTS}


def find_partner(
    env_id: str, agents: str | None, options: dict[str, Any]
) -> tuple[Game, dict[str, Policy]]:
    """The game takes the options that a run folder was trained with, and then ``options``."""
    if agents is None and env_id not in SHIPPED_BY_ID:
        make_game(env_id, **options)  # a misspelt id is the better error
        raise ValueError(
            f"No trained partner ships for {env_id}. Train one with `emcomm train METHOD {env_id} "
            "--out FOLDER` (`emcomm list` names the methods), and pass `--agents FOLDER`. "
            f"Partners ship for {', '.join(SHIPPED_BY_ID)}."
        )
    agents = SHIPPED_BY_ID[env_id] if agents is None else agents
    folder = RunFolder(Path(agents).expanduser())
    if folder.plan.exists() and (plan := read_json(folder.plan))["env_id"] == env_id:
        options = plan["train_options"] | options
    game, partner = make_game(env_id, **options), emcomm_baselines.load(agents)
    try:  # so that a mismatch shows now, and not in the middle of a round
        evaluate(game, partner, split=game.split, rounds=1)
    except (ValueError, RuntimeError) as error:
        raise ValueError(
            f"The agents '{agents}' cannot play {env_id} with these options; use the game and "
            f"options that they were trained with. ({error})"
        ) from error
    return game, partner
