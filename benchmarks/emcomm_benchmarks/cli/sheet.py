"""``emcomm sheet``."""

from pathlib import Path

import emcomm_baselines
from emcomm_benchmarks.runs.run_folder import RunFolder
from emcomm_benchmarks.runs.saved_agents import saved_team
from emcomm_benchmarks.runs.sheets import Pictures, has_sheet, picture_sheet
from emcomm_envs.files import check_writable


def sheet(
    run: Path,
    out: Path,
    /,
    seed: int | None = None,
    split: str = "test",
    data: Path = Path(),
    overwrite: bool = False,
) -> None:
    """Draw the pictures that get each common message and symbol, in a game on pixels.

    Args:
        run: A run folder.
        out: The PNG file to write.
        seed: By default the run's first.
        split: Whose pictures to show.
        data: The folder that holds the run's data, if that has moved.
        overwrite: Replace that file.
    """
    run, out = run.expanduser(), out.expanduser()
    check_writable(out, overwrite)
    game, policies = saved_team(run, seed, data)
    picture_sheet(game, policies, out, split=split)
    print(f"Wrote {out}")


def draw_sheet(run: Path, pictures: Pictures) -> None:
    """That of a run's first seed, into its folder, if its game and its agents allow one."""
    folder = RunFolder(run)
    if seeds := folder.saved_seeds():
        policies = emcomm_baselines.load(run, seeds[0])
        if has_sheet(policies.game):
            picture_sheet(policies.game, policies, folder.sheet, pictures)
            print(f"Sheet: {folder.sheet}")
