"""What several commands print and write."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import rich

from emcomm_benchmarks.tabular import terminal_table
from emcomm_envs.checks import check_choice
from emcomm_envs.files import atomic_write, check_writable


def check_table_file(out: Path, overwrite: bool) -> None:
    check_choice("kind of file for --out", out.suffix.lower(), [".csv"])
    check_writable(out, overwrite)


def write(out: Path, content: bytes) -> None:
    with atomic_write(out) as file:
        file.write(content)
    print(f"Wrote {out}")


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    rich.print(terminal_table(title, header, rows))
