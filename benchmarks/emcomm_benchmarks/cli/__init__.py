"""The ``emcomm`` command."""

import argparse
import codecs
import io
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path

import tyro

from emcomm_baselines.methods.registry import run_code
from emcomm_benchmarks.cli import (
    analyze,
    benchmark,
    dataset,
    export,
    listing,
    physics101,
    play,
    sheet,
    study,
    suite,
    sweep,
    training,
)
from emcomm_benchmarks.runs.cluster import ClusterError
from emcomm_benchmarks.runs.user_code import tracebacks_through
from emcomm_envs.extras import MissingExtraError
from emcomm_envs.files import is_out_of_room

COMMANDS: dict[str, Callable[..., None]] = {
    "list": listing.list_all,
    "train": training.train,
    "sweep": sweep.sweep,
    "compare": sweep.compare,
    "reproduce": training.reproduce,
    "benchmark": suite.benchmark,
    "evaluate": benchmark.evaluate,
    "leaderboard": benchmark.leaderboard,
    "recompute": benchmark.recompute,
    "analyze": analyze.analyze,
    "export": export.export,
    "sheet": sheet.sheet,
    "study": study.study,
    "play": play.play,
    "dataset": dataset.dataset,
    "physics101": physics101.physics101,
}
LOOKALIKES = str.maketrans(
    {"•": "*", "…": "...", "–": "-", "−": "-", "±": "+/-", "×": "x", "²": "^2", "°": " deg"}
)


def main(args: Sequence[str] | None = None) -> int:
    _print_in_any_encoding()
    # That flag would discard the finished work again.
    proviso = ", without --overwrite," * ("--overwrite" in (sys.argv if args is None else args))
    resume = f"Finished work is kept; the same command{proviso} resumes."
    try:
        _run(args)
    except (ValueError, OSError, MissingExtraError) as error:
        print(f"emcomm: {error}{f'. {resume}' * is_out_of_room(error)}", file=sys.stderr)
        return 1
    except ClusterError as error:
        print(f"emcomm: {error} {resume}", file=sys.stderr)
        return 1
    except BrokenExecutor, MemoryError:
        print(f"emcomm: a process died or ran out of memory. {resume}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"emcomm: stopped. {resume}", file=sys.stderr)
        return 130
    return 0


def _run(args: Sequence[str] | None) -> None:
    # Every command takes --code, so it is read before the command is chosen.
    parser = argparse.ArgumentParser("emcomm", add_help=False, allow_abbrev=False)
    parser.add_argument("--code", type=lambda x: Path(x).expanduser(), action="append", default=[])
    shared, rest = parser.parse_known_args(args)
    _check_flags(rest)
    with tracebacks_through(shared.code):
        for file in shared.code:
            run_code(file)
        tyro.extras.subcommand_cli_from_dict(
            COMMANDS,
            prog="emcomm",
            description="Referential games, their baselines and their data. Every command also "
            "takes --code FILE.py, and first runs that file, for games or methods of your own.",
            args=rest,
            config=(tyro.conf.FlagCreatePairsOff, tyro.conf.PositionalMetavarFromFieldName),
        )


def _check_flags(words: Sequence[str]) -> None:
    """Of a repeated flag, tyro would keep only the last."""
    flags = [word.partition("=")[0].replace("_", "-") for word in words if word.startswith("--")]
    for flag in flags:
        if flags.count(flag) > 1:
            raise ValueError(f"{flag} is given twice. Give it once, with all of its values.")


def _print_in_any_encoding() -> None:
    """On Windows, output to a pipe or a file is in a code page, which lacks most characters."""

    def spell_out(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        text = error.object[error.start : error.end].translate(LOOKALIKES)
        return text.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("emcomm", spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="emcomm")
