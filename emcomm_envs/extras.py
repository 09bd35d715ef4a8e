"""Name the extra to install when an optional library is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ImportError):
    """A feature needs libraries that a plain install leaves out."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Guard imports of the libraries that ``extra`` installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. It comes with the [{extra}] extra: "
            f'run `pip install ".[{extra}]"` in your clone of emcomm-envs.'
        ) from error
