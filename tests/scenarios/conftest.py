from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Fleet  # noqa: E402


@pytest.fixture
def fleet(tmp_path: Path) -> Iterator[Fleet]:
    """Starts real processes and stops them after the test. A failed test shows their logs."""
    with Fleet(tmp_path) as started:
        yield started
        print(started.logs())
