"""Prometheus metrics and alerts, held against promtool and docs/monitoring.md."""

import re
import subprocess

import pytest
from harness import ROOT, Fleet, Hit, eventually, free_port

MANUAL = (ROOT / "docs/monitoring.md").read_text()
RULES = ROOT / "packaging/prometheus/alerts.yml"


@pytest.fixture(scope="module")
def daemons(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("monitoring")) as fleet:
        aggregator = fleet.aggregator(redis={"url": f"redis://127.0.0.1:{free_port()}"})
        agent = fleet.agent("edge-1", [aggregator], start=False)
        agent.log_path.write_text(Hit().line() * 3 + "not a request\n")
        agent.start()
        aggregator.wait_for_lines(3)
        eventually("a watermark", lambda: aggregator.nodes()["edge-1"]["watermark"])
        yield {"aggregator": aggregator, "agent": agent}


def documented(daemon):
    section = MANUAL.split(f"## {daemon.title()}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", section, re.MULTILINE))


def promtool(*words, **options):
    result = subprocess.run(["promtool", *words], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("daemon", ["aggregator", "agent"])
def test_the_manual_lists_just_the_metrics_that_are_served(daemons, daemon):
    text = daemons[daemon].request("/metrics").text
    served = dict(re.findall(rf"^# HELP edgetop_{daemon}_(?!build_info)(\w+) (.*)$", text, re.MULTILINE))
    assert documented(daemon) == served


def test_every_counter_of_the_agent_is_in_the_manual():
    declared = re.findall(
        r"^(COUNTER|GAUGE)\((\w+),", (ROOT / "agent/counters.def").read_text(), re.MULTILINE
    )
    names = [name + "_total" * (kind == "COUNTER") for kind, name in declared]
    assert names + ["connected", "sent_bytes_total"] == list(documented("agent"))


def test_the_values_tell_what_happened(daemons):
    metrics = daemons["aggregator"].metrics()
    assert metrics['edgetop_aggregator_node_lines_total{node="edge-1",fate="counted"}'] == 3
    assert metrics['edgetop_aggregator_node_lines_total{node="edge-1",fate="rejected"}'] == 1
    assert metrics['edgetop_aggregator_node_connected{node="edge-1"}'] == 1
    assert metrics["edgetop_aggregator_redis_up"] == 0
    assert daemons["agent"].metrics()["edgetop_agent_lines_read_total"] == 4


def test_the_alerts_are_in_the_manual_and_use_metrics_that_exist():
    rules = RULES.read_text()
    assert re.findall(r"alert: (\w+)", rules) == list(documented("alerts"))
    for daemon, name in re.findall(r"edgetop_(aggregator|agent)_(\w+)", rules):
        assert name in documented(daemon)


@pytest.mark.heavy
def test_promtool_accepts_the_metrics_and_the_alerts_fire(daemons):
    for daemon in daemons.values():
        promtool("check", "metrics", input=daemon.request("/metrics").text)
    promtool("check", "rules", RULES)
    promtool("test", "rules", ROOT / "tests/fixtures/alerts_test.yml")
