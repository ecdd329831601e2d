"""Six real servers get the same awkward requests, and their logs give the boards that those call for."""

import re
import socket
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from harness import edge_servers as servers
from harness import eventually
from harness.reports import report

pytestmark = pytest.mark.heavy


@dataclass(frozen=True)
class Exchange:
    host: str = "a.example"
    domain: str = "a.example"
    path: str = "/plain"
    query: str = ""
    referer: str = "-"
    user_agent: str = "probe/1"
    client: str = "127.0.0.1"
    status: int = 200
    bytes: int = 100
    bytes_with_headers: int = 0


EXCHANGES = [
    Exchange(),
    Exchange(host="A.Example:8080", query="?x=1&y=%22", bytes=3000),
    Exchange(host="a.example.", client=servers.SECOND_ADDRESS, status=404),
    Exchange(
        host="[2001:db8::1]:8080", domain="[2001:db8::1]", client=servers.SECOND_ADDRESS, status=503, bytes=0
    ),
    Exchange(host="b.example", domain="b.example", path="/My%20file.png", user_agent='say "hi" 200 9'),
    Exchange(path='/quo"te', referer="http://r.example/\\", user_agent="back\\x41slash\\"),
    Exchange(path="/back\\slash", referer='http://r.example/?q="a b"', user_agent="{a|b} #22 %41"),
    Exchange(path="/café", referer="http://r.example/ü", user_agent="浏览器 😀"),
]


@pytest.fixture
def folder() -> Iterator[Path]:
    """Unlike tmp_path, other users can reach it."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def send(port: int, exchange: Exchange) -> Exchange:
    head = (
        f"GET {exchange.path}{exchange.query} HTTP/1.1\r\nHost: {exchange.host}\r\nConnection: close\r\n"
        f"User-Agent: {exchange.user_agent}\r\nX-Answer: {exchange.status} {exchange.bytes}\r\n"
    )
    if exchange.referer != "-":
        head += f"Referer: {exchange.referer}\r\n"
    with socket.create_connection(
        (exchange.client, port), 60, source_address=(exchange.client, 0)
    ) as connection:
        connection.sendall(f"{head}\r\n".encode())
        answer = connection.makefile("rb").read()
    assert int(answer.split()[1]) == exchange.status, (exchange, answer[:300])
    return replace(exchange, bytes_with_headers=len(answer))


def wait_for_lines(log: Path, lines: int) -> None:
    eventually(f"{lines} lines in {log}", lambda: log.read_bytes().count(b"GET") == lines)


def serve(server: Callable[..., object], folder: Path, *logs: str) -> list[Exchange]:
    """One request at a time, since a server's threads may else log them in another order."""
    served = []
    with servers.serving(server, folder) as port:
        for exchange in EXCHANGES:
            served.append(send(port, exchange))
            for log in logs:
                wait_for_lines(folder / log, len(served))
    return served


def expect_boards(log: Path, format: str, exchanges: list[Exchange]) -> None:
    def url(exchange: Exchange) -> str:
        return exchange.domain.removeprefix("-") + exchange.path

    def sums(key: Callable[[Exchange], object], by_bytes: bool = False) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for exchange in exchanges:
            counts[str(key(exchange)).replace("\\", "\\x5C")] += exchange.bytes if by_bytes else 1
        return dict(+counts)

    result = report(log, "--format", format)
    assert result.lines["counted"] == result.lines["read"] == len(exchanges), result.messages
    assert dict(result.rows("top_url_pv")) == sums(url)
    assert dict(result.rows("top_url_traffic")) == sums(url, by_bytes=True)
    assert dict(result.rows("top_referer")) == sums(lambda exchange: exchange.referer)
    assert dict(result.rows("top_ua")) == sums(lambda exchange: exchange.user_agent)
    assert dict(result.rows("top_status")) == sums(lambda exchange: exchange.status)
    assert dict(result.rows("top_client_ip")) == sums(lambda exchange: exchange.client)


def as_a_proxy_logs_it(exchange: Exchange) -> Exchange:
    return replace(exchange, referer="-", user_agent="-", bytes=exchange.bytes_with_headers)


def test_nginx_in_each_escape_mode_and_as_json(folder: Path) -> None:
    served = serve(servers.nginx, folder, *(f"{name}.log" for name in servers.NGINX_FORMATS))
    for name, format in servers.NGINX_FORMATS.items():
        expect_boards(folder / f"{name}.log", format, served)
    expect_boards(folder / "default.log", "auto", served)


def test_apache(folder: Path) -> None:
    served = serve(servers.apache, folder, "access.log")
    for format in (servers.APACHE_FORMAT, "auto"):
        expect_boards(folder / "access.log", format, served)


def test_varnish(folder: Path) -> None:
    log = folder / "access.log"

    def dumped() -> bool:
        subprocess.run(["varnishncsa", "-d", "-n", folder / "work", "-w", log], check=True)
        return log.read_bytes().count(b"GET") == len(EXCHANGES)

    with servers.serving(servers.varnish, folder) as port:
        served = [send(port, exchange) for exchange in EXCHANGES]
        eventually("all lines from varnishncsa", dumped)
    for format in ('%h %l %u %t "%r" %s %b "%{Referer}i" "%{User-agent}i"', "auto"):
        expect_boards(log, format, served)


def test_haproxy(folder: Path) -> None:
    served = serve(servers.haproxy, folder, "access.log")
    # HAProxy logs the size of its own form of the headers, which no client sees.
    sizes = [int(size) for size in re.findall(rb"/\d+ \d{3} (\d+) ", (folder / "access.log").read_bytes())]
    assert all(one.bytes < size <= one.bytes_with_headers for one, size in zip(served, sizes, strict=True))
    logged = [replace(as_a_proxy_logs_it(one), domain="-", bytes=size) for one, size in zip(served, sizes)]
    expect_boards(folder / "access.log", "auto", logged)


def test_squid(folder: Path) -> None:
    served = serve(servers.squid, folder, "access.log")
    expect_boards(folder / "access.log", "auto", [as_a_proxy_logs_it(one) for one in served])


def test_caddy(folder: Path) -> None:
    expect_boards(folder / "access.log", "auto", serve(servers.caddy, folder, "access.log"))
