"""How fast one of a week's stored boards is served, at rest and while the fleet merges."""

import http.client
import json
import os
import random
import statistics
import time

from harness import QUICK_PLAN, Agent, Aggregator, Hit, eventually
from harness.traffic import METRICS
from measure import goal, new_fleet

HOURS = 7 * 24
PAST = (int(time.time()) // 3600 - 2 * HOURS) * 3600
DOMAINS = 50  # with boards in every hour of the week
NODES = 3
KEYS = 100  # for each domain and hour, so that most boards are full
PAUSE = 0.002  # between requests: below the server's limit for one client


def write_traffic(agents: list[Agent], hours: range, domains: int) -> None:
    for hour in hours:
        hits = [
            Hit(
                f"{domain}.example",
                f"/assets/2026/pictures/{key}.jpg",
                PAST + 3600 * hour,
                bytes=100 + key,
                referer=f"https://from.example/articles/{key}",
                user_agent=f"Mozilla/5.0 (X11; Linux x86_64) Browser/{key}",
                client_ip=f"192.0.2.{key}",
            )
            for domain in range(domains)
            for key in range(KEYS)
        ]
        for index, agent in enumerate(agents):
            agent.write(hits[index::NODES])


class Reader:
    """Asks for random boards of the week over one connection."""

    def __init__(self, aggregator: Aggregator, domains: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", aggregator.http_port)
        self.domains = domains
        self.draw = random.Random(1)

    def time_boards(self, count: int) -> list[float]:
        times = []
        for _ in range(count):
            target = (
                f"/api/v1/top?metric={self.draw.choice(list(METRICS))}&window=hour"
                f"&scope={self.draw.randrange(self.domains)}.example"
                f"&at={PAST + 3600 * self.draw.randrange(HOURS)}"
            )
            start = time.perf_counter()
            self.connection.request("GET", target)
            body = self.connection.getresponse().read()
            times.append(1000 * (time.perf_counter() - start))
            board = json.loads(body)
            assert board["exact"] and board["total"] >= KEYS, board
            time.sleep(PAUSE)
        return times


def published(aggregator: Aggregator) -> float:
    return aggregator.metrics()["edgetop_aggregator_boards_published_total"]


def time_during_merge(aggregator: Aggregator, reader: Reader, boards: int) -> list[float]:
    """Keeps the requests between the first and the last of so many boards being published."""
    start = published(aggregator)
    eventually("the merge to begin", lambda: published(aggregator) > start + 100, timeout=600)
    times: list[float] = []
    deadline = time.monotonic() + 60
    while published(aggregator) < start + boards and time.monotonic() < deadline:
        times += reader.time_boards(20)
    return times


def print_times(name: str, times: list[float]) -> float:
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[98]
    print(f"{name:<15}{len(times):>9,}{median:>9.2f}{p99:>9.2f}{max(times):>9.2f}")
    return p99


def main() -> None:
    domains = DOMAINS
    plan = QUICK_PLAN | {
        "windows": [{"name": "hour", "length": "1h", "allowed_lateness": "31d"}],
        "pinned": [],
    }

    with new_fleet() as fleet:
        aggregator = fleet.aggregator(plan)
        agents = [fleet.agent(f"edge-{index}", [aggregator]) for index in range(NODES)]
        aggregator.wait_for_nodes(*(agent.config["node"] for agent in agents))

        def replay(hours: range, domains: int) -> None:
            for agent in agents:
                agent.stop()
            write_traffic(agents, hours, domains)
            for agent in agents:
                agent.start()
                # They stand for other machines, so they get only the time that the aggregator leaves.
                for thread in os.listdir(f"/proc/{agent.pid}/task"):
                    os.sched_setscheduler(int(thread), os.SCHED_IDLE, os.sched_param(0))

        def week_is_stored() -> bool:
            for hour in reversed(range(HOURS)):
                boards = aggregator.get("boards", at=PAST + 3600 * hour, metric="top_status", level="domain")[
                    "boards"
                ]
                assert [(board["total"], board["exact"]) for board in boards] == [(KEYS, True)] * domains
            return True

        replay(range(HOURS), domains)
        eventually("the week to be stored", week_is_stored, timeout=900)
        at_rest = Reader(aggregator, domains).time_boards(2000)
        later_hours, later_domains = 6, 1000
        replay(range(HOURS, HOURS + later_hours), later_domains)
        merging = time_during_merge(
            aggregator, Reader(aggregator, domains), later_hours * later_domains * len(METRICS)
        )

    print(f"One of {HOURS * (domains + 2) * len(METRICS):,} stored boards, in ms")
    print(f"{'':<15}{'requests':>9}{'median':>9}{'p99':>9}{'max':>9}")
    print_times("at rest", at_rest)
    goal("p99 during a merge, in ms", print_times("during a merge", merging), at_most=5)
