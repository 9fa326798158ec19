"""What a check of a site's inputs collects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from leadline.errors import InputError


@dataclass
class Findings:
    """Lines that describe the inputs, and lines that describe what is wrong with them."""

    descriptions: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def collect_errors(self, key: str) -> Iterator[None]:
        """Record an `InputError` in the block, once, as a problem of the config's `key`."""
        try:
            yield
        except InputError as error:
            if not any(str(error) in problem for problem in self.problems):
                self.problems.append(f"{key}: {error}")
