"""A standalone Spark cluster on loopback."""

import json
import os
import shutil
import signal
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

from .fleet import Fleet
from .process import BIN, ROOT, Process, eventually, free_port

# scripts/test --all installs it there, if it finds micromamba.
SUBMIT = shutil.which("spark-submit", path=f"{ROOT}/build/tools/pyspark/bin:{os.environ['PATH']}")
BACKFILL = ROOT / "cli/spark/backfill.py"


def spark_env(folder: Path) -> dict[str, str]:
    assert SUBMIT
    return {
        "PATH": f"{Path(SUBMIT).parent}:{os.environ['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "TMPDIR": str(folder),
    }


class Jvm(Process):
    def descendants(self) -> list[int]:
        found = [self.pid]
        for pid in found:
            with suppress(OSError):
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    found += map(int, children.read_text().split())
        return found[1:]

    def kill(self) -> None:
        """With its executors and their tasks, as if its machine had failed."""
        others = self.descendants() if self.running else []
        super().kill()
        for pid in others:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    stop = kill


class Cluster:
    """A master, and workers with one core each."""

    def __init__(self, fleet: Fleet, workers: int) -> None:
        self.fleet = fleet
        port, self.status_port = free_port(), free_port()
        self.url = f"spark://127.0.0.1:{port}"
        self._daemon("master", "master.Master", port, self.status_port)
        self.workers = [
            self._daemon(
                f"worker-{index}",
                "worker.Worker",
                0,
                free_port(),
                "-c",
                1,
                "-m",
                "2g",
                "-d",
                "work",
                self.url,
            )
            for index in range(workers)
        ]
        eventually("the workers", lambda: self.status()["aliveworkers"] == workers, timeout=180)

    def _start(self, name: str, *command: object) -> Jvm:
        folder = self.fleet.folder / name
        jvm = self.fleet.adopt(Jvm(folder, command, spark_env(folder)))
        jvm.launch()
        return jvm

    def _daemon(self, name: str, kind: str, port: int, status_port: int, *more: object) -> Jvm:
        addresses = ["--host", "127.0.0.1", "--port", port, "--webui-port", status_port]
        return self._start(name, "spark-class", f"org.apache.spark.deploy.{kind}", *addresses, *more)

    def status(self) -> Any:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.status_port}/json/") as answer:
            return json.load(answer)

    def backfill(self, *arguments: object) -> Jvm:
        submit = [SUBMIT, "--master", self.url, "--conf", "spark.ui.enabled=false"]
        return self._start("driver", *submit, BACKFILL, "--edgetop", BIN / "edgetop", *arguments)


def backfill_alone(folder: Path, *arguments: object) -> "subprocess.CompletedProcess[str]":
    """Without a cluster."""
    command = [SUBMIT, "--master", "local[1]", "--conf", "spark.ui.enabled=false", BACKFILL, "--edgetop"]
    return subprocess.run(
        [*map(str, [*command, BIN / "edgetop", *arguments])],
        env=os.environ | spark_env(folder),
        capture_output=True,
        text=True,
    )
