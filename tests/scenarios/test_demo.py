import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest
from harness import eventually, run
from harness.demo import Demo, finished_hour, serving, top_urls


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "Z"
    except OSError:
        return True


def test_the_demo_prints_exact_boards_and_leaves_nothing_behind(tmp_path):
    result = run("edgetop", "demo", env=os.environ | {"TMPDIR": str(tmp_path)})

    assert (result.returncode, result.stderr) == (0, "")
    for title in ("top_url_pv, global", "top_referer, global", "user streamly", "domain api.acme.example"):
        assert title in result.stdout
    assert len(re.findall(r"^ *[1-5] +\d.*%", result.stdout, re.MULTILINE)) == 4 * 5
    assert "not exact" not in result.stdout
    assert not list(tmp_path.iterdir())


def test_a_served_demo_counts_its_logs_and_tidies_up_on_ctrl_c(tmp_path):
    with serving(tmp_path) as demo:
        hour = finished_hour()
        flags = ["--server", demo.printed("Dashboard"), "--window", "hour", "--at", hour, "--output", "json"]
        board = json.loads(run("edgetop", "query", *flags).stdout)
        assert board["exact"]
        assert [(row["key"], row["value"]) for row in board["rows"]] == top_urls(
            demo.lines_of_hour(hour), 100
        )
        daemons = demo.daemons()
        assert len(daemons) == 4

        demo.signal(signal.SIGINT)

        assert demo.wait() == 0
        assert all(map(is_gone, daemons))
        assert not list(demo.temporary.iterdir())


@pytest.fixture
def starting(tmp_path):
    demo = Demo(tmp_path)
    demo.launch()
    demo.wait_for_output("Started")
    yield demo
    demo.kill()


def test_the_daemons_do_not_outlive_a_killed_demo(starting):
    daemons = starting.daemons()
    starting.kill()
    eventually("the daemons to end", lambda: len(daemons) == 4 and all(map(is_gone, daemons)))


def test_the_demo_fails_when_one_of_its_daemons_does(starting):
    os.kill(starting.daemons()[0], signal.SIGKILL)

    assert starting.wait() == 1
    assert "the demo's aggregator has ended" in starting.output()
    assert not list(starting.temporary.iterdir())


def test_a_port_that_is_taken_is_named_with_the_fix():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("edgetop", "demo", "--serve", "--port", port)

    assert result.returncode == 1
    assert f"127.0.0.1:{port}: Address already in use; choose another with --port" in result.stderr
