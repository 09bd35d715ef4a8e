"""``emcomm analyze`` and ``emcomm export``."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import rich
from rich import box
from rich.table import Table
from rich.text import Text

import emcomm_baselines
from emcomm_baselines.analysis import interventions
from emcomm_baselines.analysis.interventions import Policies
from emcomm_benchmarks.commands.arguments import parse_seeds
from emcomm_benchmarks.language_files import as_json_lines, read_language
from emcomm_benchmarks.plans import game_of
from emcomm_benchmarks.records import Record, read_json
from emcomm_benchmarks.run_folder import RunFolder
from emcomm_benchmarks.scoring.protocol import evaluation_options, rounded
from emcomm_benchmarks.scoring.symbols import score_language
from emcomm_benchmarks.tables import as_text, label_of
from emcomm_envs import Game, Symbols, evaluate, language
from emcomm_envs.extras import needs_extra
from emcomm_envs.files import atomic_write

DEFAULT_SEEDS = 5
MAX_ZEROED_POSITIONS = 64


def analyze(
    source: Path,
    /,
    seeds: tuple[str, ...] = (),
    columns: tuple[str, ...] = (),
    senders: int = 1,
    data: Path = Path(),
) -> None:
    """Intervene on a run's agents and probe them; or measure the language in a file.

    Args:
        source: A run folder; or a .jsonl, .csv or .npz file of messages and attributes.
        seeds: Of a run: numbers, or ranges such as 0-19. By default its first five.
        columns: Of a file: the attributes to measure against. By default all.
        senders: Of a file: how many senders share each message, in equal parts.
        data: Of a run: the folder that it was given as --data.
    """
    source = source.expanduser()
    if source.is_dir():
        _analyze_run(source, parse_seeds(seeds), data)
        return
    source.stat()  # a misspelt name is the better error
    found = read_language(source, columns)
    scored = rounded(score_language(found.messages, found.bins, found.attributes, senders))
    rows = []
    for name, value in scored["scores"].items():
        null = scored["nulls"].get(name)
        texts = [
            "undefined" if value is None else as_text(name, value),
            "" if null is None else as_text(name, null),
        ]
        rows.append([label_of(name), *texts])
    size = f"{found.messages.shape[1]} position(s) and {len(np.unique(found.messages))} symbols"
    _show(f"{len(found.bins):,} messages, with {size}", ["", "Score", "Shuffled"], rows)
    bits = enumerate(scored["language"]["mutual_information"])
    rows = [[str(position), *(f"{x:.3f}" for x in row)] for position, row in bits]
    levels = zip(found.attributes, found.bins.T, strict=True)
    named = [f"{name} ({len(np.unique(column))} levels)" for name, column in levels]
    _show("Mutual information, bits", ["Position", *named], rows)


def export(
    run: Path,
    out: Path,
    /,
    seed: int | None = None,
    data: Path = Path(),
    overwrite: bool = False,
) -> None:
    """Write the message about every referent, with the bins of its attributes, as JSON Lines.

    Args:
        run: A run folder.
        out: The file to write, such as language.jsonl.
        seed: By default the run's first.
        data: The folder that the run was given as --data.
        overwrite: Replace that file.
    """
    if out.exists() and not overwrite:
        raise FileExistsError(f"{out} exists. Pass --overwrite to replace it.")
    plan, saved = _plan_and_seeds(run.expanduser())
    seed = saved[0] if seed is None else seed
    policies, game = emcomm_baselines.load(run, seed), game_of(plan, seed, data)
    lines = as_json_lines(*language(game, policies), game.world.labels.attributes)
    with atomic_write(out) as file:
        file.write(lines)
    print(f"Wrote {out}")


def _plan_and_seeds(path: Path) -> tuple[Record, list[int]]:
    folder = RunFolder(path)
    saved = [seed for seed in folder.runs() if folder.seed(seed).agents.exists()]
    if not saved:
        raise FileNotFoundError(
            f"{path} is no run folder with trained agents, as `emcomm train --out` makes."
        )
    return read_json(folder.plan if folder.plan.exists() else folder.result), saved


def _analyze_run(path: Path, seeds: list[int], data: Path) -> None:
    plan, saved = _plan_and_seeds(path)
    teams = {seed: emcomm_baselines.load(path, seed) for seed in seeds or saved[:DEFAULT_SEEDS]}
    summaries = {}
    for seed, policies in teams.items():
        game = game_of(plan, seed, data)
        summaries[f"Seed {seed}"] = _zero(game, policies, seed) | _probe(game, policies, seed)
    names = next(iter(summaries.values()))
    rows = [[name, *(summary[name] for summary in summaries.values())] for name in names]
    _show("Probes and new receivers, on held-out referents", ["", *summaries], rows)
    if len(teams) > 1 and not plan.get("seeded_options"):  # or each has a game of its own
        matrix = interventions.cross_play(game, list(teams.values()), **evaluation_options(game))
        rows = [
            [name, *(f"{x:.1%}" for x in row)] for name, row in zip(summaries, matrix, strict=True)
        ]
        _show("Cross-play: a row's senders, a column's receiver", ["", *summaries], rows)


def _zero(game: Game, policies: Policies, seed: int) -> dict[str, str]:
    length = game.channel.max_len if isinstance(game.channel, Symbols) else 0
    if 0 < length * len(game.senders) <= MAX_ZEROED_POSITIONS:
        by, parts = "position", [f"{x}, symbol {i}" for x in game.senders for i in range(length)]
    else:
        by, parts = "speaker", [f"speaker {i}" for i in range(game.senders_per_scene)]
    drops = interventions.zeroing_drops(game, policies, by, **evaluation_options(game))
    by_part = zip(parts, drops.reshape(len(parts), -1), strict=True)
    rows = [[part, *(f"{100 * drop:.1f}" for drop in row)] for part, row in by_part]
    _show(f"Seed {seed}: points of accuracy lost by zeroing", ["", *game.dealer.questions], rows)
    several = len(game.dealer.questions) > 1
    return {"Selectivity": f"{interventions.selectivity(drops):.3f}"} if several else {}


def _probe(game: Game, policies: Policies, seed: int) -> dict[str, str]:
    with needs_extra("train"):
        from emcomm_baselines.analysis import probes, teaching

    options = evaluation_options(game)
    taught = teaching.teach(game, policies, rounds=options["rounds"], seed=seed)
    shares = {
        "A new receiver": evaluate(game, taught.policies, **options).accuracy,
        "Ease of teaching": taught.ease,
    }
    if not game.dealer.distractors:
        heard, labels = probes.heard_messages(game, policies), game.world.labels
        for name, bins in zip(labels.attributes, np.transpose(labels.bins), strict=True):
            shares[f"{name}, from one message"] = probes.label_probe(game, heard, bins, seed=seed)
    return {name: f"{share:.1%}" for name, share in shares.items()}


def _show(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # As Text, a user's names are never read as markup.
    table = Table(title=Text(title), box=box.SIMPLE_HEAD, min_width=len(title) + 2)
    for header in headers:
        table.add_column(Text(header))
    for row in rows:
        table.add_row(*map(Text, row))
    rich.print(table)
