"""`edgetop demo --serve`, and a plain count of the logs that it writes."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .process import BIN, Process, free_port


class Demo(Process):
    def __init__(self, folder: Path, *flags: str) -> None:
        self.temporary = folder / "temporary"
        self.temporary.mkdir(parents=True)
        self.port = free_port()
        command = [BIN / "edgetop", "demo", "--serve", "--port", self.port, *flags]
        super().__init__(folder, command, {"TMPDIR": str(self.temporary)})

    def printed(self, label: str) -> str:
        return self.wait_for_output(rf"{label}: +(\S+)\n")[1]

    def daemons(self) -> list[int]:
        return [int(pid) for pid in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()]

    def lines_of_hour(self, start: int) -> list[str]:
        stamp = time.strftime("[%d/%b/%Y:%H:", time.gmtime(start))
        logs = Path(self.printed("Logs and config")).glob("edge-*.log")
        return [line for log in logs for line in log.read_text().splitlines() if stamp in line]


@contextmanager
def serving(folder: Path, *flags: str) -> Iterator[Demo]:
    demo = Demo(folder, *flags)
    demo.launch()
    try:
        demo.wait_for_output("Ctrl-C")
        yield demo
    finally:
        demo.kill()


def finished_hour() -> int:
    """The start of an hour that lies within the demo's history, and is final."""
    return (int(time.time()) - 300) // 3600 * 3600 - 3600


def top_urls(lines: Iterable[str], n: int) -> list[tuple[str, int]]:
    counts = Counter(words[0] + words[7].split("?")[0] for words in map(str.split, lines))
    return sorted(counts.items(), key=lambda row: (-row[1], row[0]))[:n]
