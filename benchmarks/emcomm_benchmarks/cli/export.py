"""``emcomm export``."""

from pathlib import Path

from emcomm_benchmarks.cli.output import write
from emcomm_benchmarks.runs.saved_agents import saved_team
from emcomm_benchmarks.scoring.language_files.export import as_json_lines
from emcomm_envs.files import check_writable


def export(
    run: Path,
    out: Path,
    /,
    seed: int | None = None,
    data: Path = Path(),
    overwrite: bool = False,
) -> None:
    """Write a round about every referent as JSON Lines: its split, the message and the answer.

    Args:
        run: A run folder.
        out: The file to write, such as language.jsonl.
        seed: By default the run's first.
        data: The folder that holds the run's data, if that has moved.
        overwrite: Replace that file.
    """
    run, out = run.expanduser(), out.expanduser()
    check_writable(out, overwrite)
    write(out, as_json_lines(*saved_team(run, seed, data)))
