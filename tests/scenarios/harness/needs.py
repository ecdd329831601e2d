"""What a test cannot install for itself."""

import os

import pytest


def need(present: object, reason: str) -> None:
    """Without it the test skips, or in CI fails."""
    if not present:
        (pytest.fail if os.environ.get("EDGETOP_REQUIRE_ALL") == "1" else pytest.skip)(reason)
