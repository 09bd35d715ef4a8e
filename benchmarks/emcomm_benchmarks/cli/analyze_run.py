"""``emcomm analyze`` on a run folder."""

from pathlib import Path

import numpy as np

from emcomm_baselines.analysis import interventions
from emcomm_baselines.analysis.interventions import Policies
from emcomm_baselines.training.stored_games import game_of
from emcomm_benchmarks.cli.output import show
from emcomm_benchmarks.runs.run_folder import plan_and_seeds
from emcomm_benchmarks.runs.saved_agents import saved_pairings
from emcomm_benchmarks.scoring.labels import as_text, label_of
from emcomm_benchmarks.scoring.protocol import Deal, evaluation_options
from emcomm_benchmarks.tabular import Rows
from emcomm_envs import Game, causal_influence, evaluate
from emcomm_envs.extras import needs_extra

DEFAULT_SEEDS = 5
MAX_ZEROED_POSITIONS = 64


def analyze_run(path: Path, seeds: list[int], data: Path) -> Rows:
    plan, saved = plan_and_seeds(path)
    teams = {seed: saved_pairings(path, seed, data)[0] for seed in seeds or saved[:DEFAULT_SEEDS]}
    measured, summaries = {}, {}
    for seed, policies in teams.items():
        game = game_of(plan, seed, data, path)
        measured[seed] = _listening(game, policies)
        if game.is_one_shot and game.has_accuracy:
            measured[seed] |= _zero(game, policies, seed) | _probe(game, policies, seed)
        summaries[f"Seed {seed}"] = _summary(measured[seed])
    names = next(iter(summaries.values()))
    rows = [[name, *(summary[name] for summary in summaries.values())] for name in names]
    show("Listening, probes and new receivers, on held-out referents", ["", *summaries], rows)
    # With seeded options, each seed has a game of its own.
    if len(teams) > 1 and not plan.get("seeded_options"):
        # On the rounds of each row's seed, the diagonal repeats the record.
        deals = [Deal.of(plan, seed) for seed in teams]
        matrix = interventions.cross_play(
            game, list(teams.values()), row_seeds=[x.seed for x in deals], rounds=deals[0].rounds
        )
        score = "test_accuracy" if game.has_accuracy else "test_reward"
        cells = [[as_text(score, x) for x in row] for row in matrix]
        rows = [[name, *row] for name, row in zip(summaries, cells, strict=True)]
        show("Cross-play: a row's senders, a column's receiver", ["", *summaries], rows)
        for seed, row in zip(teams, matrix, strict=True):
            measured[seed] |= {f"cross_play/{x}": y for x, y in zip(teams, row, strict=True)}
    return [
        ("seed", "measure", "value"),
        *(
            (seed, name, None if np.isnan(value) else round(float(value), 6))
            for seed, measures in measured.items()
            for name, value in measures.items()
        ),
    ]


def _summary(measures: dict[str, float]) -> dict[str, str]:
    """The rows that are shown side by side for all seeds."""
    shown = {}
    if "selectivity" in measures:
        shown["Selectivity"] = f"{measures['selectivity']:.3f}"
    if "ease_of_teaching" in measures:
        shown["A new receiver"] = f"{measures['new_receiver_accuracy']:.1%}"
        shown["Ease of teaching"] = f"{measures['ease_of_teaching']:.1%}"
    for name, share in measures.items():
        if name.startswith(("influence/", "shuffled_accuracy/")):
            shown[label_of(name).replace("…", "Accuracy with")] = as_text(name, share)
        if name.startswith("probe/"):
            shown[f"{name.removeprefix('probe/')}, from one message"] = f"{share:.1%}"
    return shown


def _listening(game: Game, policies: Policies) -> dict[str, float]:
    influence = causal_influence(game, policies)
    measures = {f"influence/{seat}": max(by_turn) for seat, by_turn in influence.items()}
    if game.has_accuracy and not game.is_one_shot:
        controls = evaluate(game, policies, **evaluation_options(game)).shuffled_from
        measures |= {f"shuffled_accuracy/{role}": x.accuracy for role, x in controls.items()}
    return measures


def _zero(game: Game, policies: Policies, seed: int) -> dict[str, float]:
    length = game.channel.percept_shape[0] if game.channel.shown_as == "symbols" else 0
    if 0 < length * len(game.senders) <= MAX_ZEROED_POSITIONS:
        by, parts = "position", [f"{x}, symbol {i}" for x in game.senders for i in range(length)]
    else:
        by, parts = "speaker", [f"speaker {i}" for i in range(game.senders_per_scene)]
    drops = interventions.zeroing_drops(game, policies, by, **evaluation_options(game))
    by_part = list(zip(parts, drops.reshape(len(parts), -1), strict=True))
    rows = [[part, *(f"{100 * drop:.1f}" for drop in row)] for part, row in by_part]
    show(f"Seed {seed}: points of accuracy lost by zeroing", ["", *game.dealer.questions], rows)
    measures = {
        f"drop/{part}/{question}": drop
        for part, row in by_part
        for question, drop in zip(game.dealer.questions, row, strict=True)
    }
    if len(game.dealer.questions) > 1:
        measures["selectivity"] = interventions.selectivity(drops)
    return measures


def _probe(game: Game, policies: Policies, seed: int) -> dict[str, float]:
    with needs_extra("train"):
        from emcomm_baselines.analysis import probes, teaching

    options = evaluation_options(game)
    taught = teaching.teach(game, policies, rounds=options["rounds"], seed=seed)
    shares = {
        "new_receiver_accuracy": evaluate(game, taught.policies, **options).accuracy,
        "ease_of_teaching": taught.ease,
    }
    if not game.dealer.distractors:
        heard, labels = probes.heard_messages(game, policies), game.world.labels
        for name, bins in zip(labels.attributes, np.transpose(labels.bins), strict=True):
            shares[f"probe/{name}"] = probes.label_probe(game, heard, bins, seed=seed)
    return shares
