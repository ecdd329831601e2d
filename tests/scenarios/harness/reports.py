"""The results of `edgetop report`."""

import json
from dataclasses import dataclass
from typing import Any

from .process import run
from .traffic import Rows, rows_of


@dataclass
class Report:
    lines: dict[str, int]
    boards: list[Any]
    messages: str

    def board(self, metric: str, level: str = "global", scope: str = "") -> Any:
        [board] = [b for b in self.boards if (b["metric"], b["level"], b["scope"]) == (metric, level, scope)]
        return board

    def rows(self, metric: str, level: str = "global", scope: str = "") -> Rows:
        return rows_of(self.board(metric, level, scope))


def report(*arguments: object, status: int = 0, **options: Any) -> Report:
    result = run("edgetop", "report", "--output", "json", *arguments, **options)
    assert result.returncode == status, result.stderr
    answer = json.loads(result.stdout)
    lines = answer["lines"]
    assert lines["read"] == lines["counted"] + lines["rejected"] + lines["excluded"]
    return Report(lines, answer["boards"], result.stderr)
