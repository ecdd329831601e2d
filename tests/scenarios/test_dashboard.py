"""Chromium walks the dashboard and the HTML report. The steps are in browser/."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BIN, run
from harness.demo import finished_hour, serving, top_urls

pytestmark = pytest.mark.heavy

HOSTILE_LINE = (
    'img.acme.example 192.0.2.1 - - [TIME] "GET /</script><script>alert(1)</script> HTTP/1.1" 200 10 '
    '"=1+1;<img src=x onerror=alert(2)>" "\\x1B[2J\\x1B]0;owned\\x07" 0.001 HIT\n'
)
HOSTILE_KEYS = {
    "top_url_pv": "img.acme.example/</script><script>alert(1)</script>",
    "top_referer": "=1+1;<img src=x onerror=alert(2)>",
    "top_ua": "\\x1B[2J\\x1B]0;owned\\x07",
}


def walk(script, **given):
    screenshots = BIN.parent / "screenshots"
    screenshots.mkdir(exist_ok=True)
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not installed; scripts/test --all installs it"
    given |= {"chromium": chromium, "screenshots": str(screenshots), "hostile_keys": HOSTILE_KEYS}
    command = ["node", Path(__file__).parent / "browser" / script, json.dumps(given)]
    assert subprocess.run(command, timeout=600).returncode == 0, "the walk failed; see its output"


def test_an_operator_and_a_customer_use_the_dashboard_of_a_running_demo(tmp_path):
    with serving(tmp_path, "--tokens") as demo:
        hour = finished_hour()
        lines = demo.lines_of_hour(hour)
        walk(
            "dashboard.js",
            url=demo.printed("Dashboard"),
            reader_token=demo.printed("Token for all"),
            user_token=demo.printed("Token for acme"),
            log=demo.printed("Logs and config") + "/edge-ams.log",
            hostile_line=HOSTILE_LINE,
            acme_domains=sorted({line.split()[0] for line in lines if ".acme." in line.split()[0]}),
            hour=hour,
            hour_urls=top_urls(lines, 100),
            hour_requests=len(lines),
            hour_hit_ratio=f"{sum(line.endswith('HIT') for line in lines) / len(lines):.1%}",
        )
        demo.stop()


def test_the_html_report_works_from_disk(tmp_path):
    generator = BIN.parent / "tests/bin/cdn_logs"
    text = subprocess.run([generator, "-", "10000"], capture_output=True, text=True, check=True).stdout
    text += HOSTILE_LINE.replace("TIME", "01/Jan/2026:01:00:00 +0000") * 500
    log, page = tmp_path / "access.log", tmp_path / "report.html"
    log.write_text(text)
    page.write_text(run("edgetop", "report", log, "--output", "html", check=True).stdout)
    csv = run("edgetop", "report", log, "--output", "csv", "--metric", "top_referer", "--level", "global")

    walk(
        "report.js",
        url=page.as_uri(),
        urls=top_urls(text.splitlines(), 10),
        hostile_lines=500,
        referer_csv=csv.stdout,
    )
