"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the steps done, and their total where it is known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """The default: report to no one."""
