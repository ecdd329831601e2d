"""Certificates, made with the openssl command."""

import subprocess
from pathlib import Path


class Authority:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.ca = folder / "ca.pem"
        self._request("ca")

    def issue(self, names: str = "IP:127.0.0.1") -> dict[str, Path]:
        """An aggregator's `tls` member. A second call overwrites the files of the first."""
        self._request(
            "server",
            "-CA",
            "ca.pem",
            "-CAkey",
            "ca.key",
            "-addext",
            f"subjectAltName={names}",
            "-addext",
            "basicConstraints=CA:FALSE",
        )
        return {"cert": self.folder / "server.pem", "key": self.folder / "server.key"}

    def _request(self, name: str, *more: str) -> None:
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        command += f" -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run([*command.split(), *more], cwd=self.folder, check=True, capture_output=True)
