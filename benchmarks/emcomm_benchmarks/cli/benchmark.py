"""``emcomm evaluate``, ``emcomm recompute`` and ``emcomm leaderboard``."""

from pathlib import Path

import rich

from emcomm_benchmarks.cli.arguments import Assignments, parse_assignments
from emcomm_benchmarks.leaderboard import recomputation, submission
from emcomm_benchmarks.leaderboard.entries import committed_entries, read_entry
from emcomm_benchmarks.leaderboard.sources import agents_from
from emcomm_benchmarks.leaderboard.standings import standings
from emcomm_benchmarks.leaderboard.suite import entries_at
from emcomm_benchmarks.leaderboard.tasks import LEAST_SEEDS, TRACKS, find_task
from emcomm_benchmarks.runs.records import RESULTS, distinct_seeds, ignores_seeds
from emcomm_benchmarks.runs.run_folder import plan_and_seeds
from emcomm_benchmarks.runs.tables import closing_table
from emcomm_envs.checks import check_choice


def evaluate(
    task: str,
    agents: str,
    /,
    seeds: tuple[str, ...] = (f"0-{LEAST_SEEDS - 1}",),
    out: Path | None = None,
    method: str | None = None,
    track: str | None = None,
    train_rounds: tuple[int, ...] = (),
    train_cpu_seconds: tuple[float, ...] = (),
    settings: Assignments = (),
    pretraining: str | None = None,
    further_views: str | None = None,
    built_in: str | None = None,
    overwrite: bool = False,
) -> None:
    """Score your own agents on a task of the benchmark.

    Args:
        task: Such as signal or ramp; `emcomm list` names them.
        agents: FILE.py:FUNCTION, which maps a seed to a policy for each seat; or a run folder.
        seeds: From 0 up, such as 0-9.
        out: Write a record for the leaderboard to this file. It needs the next four flags.
        method: Its name.
        track: reward, answer or gradients: the most that training was given.
        train_rounds: What one seed trained for; or a number for each seed.
        train_cpu_seconds: Likewise.
        settings: Those of the training, such as rate=0.01. A run folder's own are stated too.
        pretraining: What the agents learned before the game, or "none".
        further_views: Likewise, what they were shown outside the rounds.
        built_in: Likewise, what their design assumes about the world or the language.
        overwrite: Replace the file given as --out.
    """
    find_task(task)  # before the agents' file runs
    count, config = submission.count_seeds(seeds), parse_assignments(settings)
    if track and (folder := Path(agents).expanduser()).is_dir():
        plan = plan_and_seeds(folder)[0]
        _check_track(track, plan.get("track"), folder)
        # The stated cost covers the earlier training too, whose path means nothing elsewhere.
        config |= {name: x for name, x in plan["config"].items() if name != "start_from"}
    with agents_from(agents) as source:
        record = submission.evaluate(
            task,
            source,
            seeds=count,
            method=method,
            track=track,
            train_rounds=train_rounds or None,
            train_cpu_seconds=train_cpu_seconds or None,
            settings=config,
            pretraining=pretraining,
            further_views=further_views,
            built_in=built_in,
            out=out,
            overwrite=overwrite,
        )
    rich.print(closing_table(record, {}))
    if ignores_seeds(record):
        print(
            f"FLAGGED: the {count} seeds give only {distinct_seeds(record)} distinct set(s) "
            f"of agents. {agents} must train or load other agents for each seed."
        )
    if out:
        print(f"Record: {out}")


def _check_track(stated: str, given: str | None, folder: Path) -> None:
    """An entry may not claim that its agents were given less than their run says."""
    check_choice("track", stated, TRACKS)
    rising = list(TRACKS)
    if given in rising and rising.index(stated) < rising.index(given):
        raise ValueError(f"{folder} was trained on the track {given!r}, and not {stated!r}.")


def recompute(record: Path, agents: str | None = None, /) -> None:
    """Replay an entry's saved agents. If its scores hold, the leaderboard says "recomputed".

    Args:
        record: The entry, or the run folder that holds it.
        agents: FILE.py:FUNCTION, which is run as code; or a run folder, by default the record's.
    """
    entry = read_entry(record)
    with agents_from(agents or str(entry.path.parent)) as source:
        replayed = recomputation.recompute(entry, source)
    earlier = len(entry.record["runs"]) - replayed
    print(f"The scores of {entry.path} hold: {replayed} seed(s) replayed now, {earlier} earlier.")


def leaderboard(
    records: tuple[Path, ...] = (),
    /,
    out: Path = Path("leaderboard"),
    table: Path | None = None,
    manual: str = "../",
) -> None:
    """Build the leaderboard from the committed records, and from any others.

    Args:
        records: More entries: files from `emcomm evaluate`, run folders, or folders from
            `emcomm benchmark`.
        out: The folder for index.html, leaderboard.csv and leaderboard.json.
        table: The Markdown file; by default leaderboard.md in that folder.
        manual: The address of the manual's site, as seen from index.html. The page links to it.
    """
    from emcomm_benchmarks.leaderboard.pages import write_site

    given, committed = [x for path in records for x in entries_at(path)], committed_entries()
    print(f"{len(given)} entries given, and {len(committed)} from {RESULTS}.")
    entries = [*given, *committed]
    board = standings(entries, recomputation.recomputed())
    for path in write_site(board, out, table or out / "leaderboard.md", manual):
        print(f"Wrote {path}")
