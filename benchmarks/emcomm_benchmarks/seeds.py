"""One seed of an experiment, from training to its saved run. This is what a worker does."""

import math
import platform
import time
from functools import lru_cache
from typing import Any

import torch

import emcomm_baselines
import emcomm_envs
from emcomm_baselines.curves import agents as curves_agents
from emcomm_baselines.curves.config import CurvesConfig
from emcomm_baselines.methods import find_method, load_agents, save
from emcomm_baselines.trial import Trial
from emcomm_benchmarks.records import Record, write_json
from emcomm_benchmarks.run_folder import SeedFiles
from emcomm_benchmarks.scoring import drawings, symbols
from emcomm_envs import Game


def run_seed(plan: Record, seed: int, files: SeedFiles, device: str) -> Record:
    torch.set_num_threads(1)
    files.folder.mkdir(exist_ok=True)
    game = emcomm_envs.make_game(plan["env_id"], **plan["train_options"])
    if game.world.checksum != plan["data_checksum"]:
        raise ValueError("The data changed while the run was going on.")

    @lru_cache(maxsize=1)  # writes only when the figure has changed
    def report(percent: int) -> None:
        files.progress.write_text(str(percent / 100))

    trial = Trial(
        seed, device, files.checkpoint, on_progress=lambda share: report(int(100 * share))
    )
    run: Record = {"seed": seed}
    try:
        trained = emcomm_baselines.train(plan["method"], game, trial, **plan["config"])
    except FloatingPointError as error:
        run |= {"status": "failed", "error": str(error)}
    else:
        save(files.agents, plan["method"], trained)
        start = time.process_time()
        scored = _score(game, files, seed in plan.get("paper_search_seeds", ()))
        curve = {name: [round(x, 4) for x in column] for name, column in trained.curve.items()}
        run |= {
            "status": "finished",
            "train_rounds": trained.rounds,
            "train_cpu_seconds": round(trial.cpu_seconds, 2),
            "eval_cpu_seconds": round(time.process_time() - start, 2),
            **scored,
            "curve": curve,
            "notes": trained.notes,
        }
    run |= {"package_version": emcomm_envs.__version__, "hardware": _hardware(device)}
    write_json(files.run, run)
    files.remove_scratch()
    return run


def evaluation_options(method: str) -> dict[str, Any]:
    searches = isinstance(find_method(method).config, CurvesConfig)
    return drawings.EVALUATION if searches else symbols.EVALUATION


def _score(game: Game, files: SeedFiles, compare_searches: bool) -> Record:
    agents = load_agents(files.folder)  # score what a user will load
    if isinstance(agents, curves_agents.Agents):
        scored = drawings.score(game, agents, compare_searches)
    else:
        scored = symbols.score(game, agents.policies())
    for kind in ("scores", "nulls"):
        values = scored[kind].items()
        scored[kind] = {name: None if math.isnan(x) else round(x, 6) for name, x in values}
    return scored


def _hardware(device: str) -> str:
    if device.startswith("cuda"):
        name = torch.cuda.get_device_name(device)
    else:
        name = torch.cpu.get_capabilities()["cpu_name"] if device == "cpu" else device
    return f"{name}, {platform.system()} {platform.machine()}, torch {torch.__version__}"
