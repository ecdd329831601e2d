"""nginx's cost per request: with no logging, with the module, and with a buffered access_log.

CPU time is the median of interleaved rounds under wrk. A few percent drown in its noise, so the module's
share is judged by instructions, counted by callgrind. Those leave out the kernel, which overstates it.
"""

import json
import re
import statistics
import subprocess

from harness import BIN, Agent, Fleet, Process, eventually, free_port
from measure import goal, new_fleet

ROUNDS, SECONDS, COUNTED_REQUESTS = 5, 2, 3000
BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36"
REFERER = "https://www.example.com/articles/2026/index.html"
WAYS = {
    "no logging": "access_log off;",
    "module": "access_log off; edgetop ring;",
    "access_log": "access_log access.log edgetop buffer=64k flush=1s;",
}
CONFIG = """
load_module {module}; daemon off; master_process off; pid nginx.pid; timer_resolution 100ms; events {{}}
http {{
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  log_format edgetop '$host $remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
                     '"$http_referer" "$http_user_agent" $request_time $upstream_cache_status';
  keepalive_requests 10000000; {way}
  server {{ listen 127.0.0.1:{port}; location / {{ return 200 ok; }} }}
}}
"""
TRAFFIC = f"""
local requests = {{}}
function init()
  for i = 1, 20000 do
    requests[i] = wrk.format("GET", "/images/" .. math.floor(1e6 ^ math.random()) .. ".jpg",
      {{Host = "img" .. i % 20 .. ".example.com", Referer = {json.dumps(REFERER)},
       ["User-Agent"] = {json.dumps(BROWSER)}}})
  end
end
function request() return requests[math.random(#requests)] end
"""


def start_nginx(fleet: Fleet, way: str, *wrapper: str) -> tuple[Process, str]:
    folder, port = fleet.folder / way.replace(" ", "-"), free_port()
    nginx = fleet.adopt(Process(folder, [*wrapper, "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"]))
    module = BIN.parent / "lib/ngx_http_edgetop_module.so"
    (folder / "nginx.conf").write_text(CONFIG.format(module=module, way=WAYS[way], port=port))
    nginx.launch()
    eventually("nginx to start", (folder / "nginx.pid").exists)
    return nginx, f"http://127.0.0.1:{port}/"


def instructions(fleet: Fleet, way: str) -> float:
    callgrind = (
        "valgrind --tool=callgrind --callgrind-out-file=counts --toggle-collect=ngx_process_events_and_timers"
    )
    nginx, url = start_nginx(fleet, way, *callgrind.split())
    client = ["curl", "-sf", "-A", BROWSER, "-e", REFERER, "-H", "Host: img.example.com"]
    subprocess.run([*client, f"{url}images/[1-{COUNTED_REQUESTS}].jpg"], check=True, capture_output=True)
    nginx.stop()
    return int((nginx.folder / "counts").read_text().split("summary:")[1].split()[0]) / COUNTED_REQUESTS


def one_round(nginx: Process, url: str, agent: Agent | None) -> tuple[float, float]:
    """Microseconds of nginx and of the agent for each request."""
    counted = agent.counter("lines_counted") if agent else 0
    before = nginx.cpu_seconds(), agent.cpu_seconds() if agent else 0
    wrk = ["wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", "../traffic.lua", url]
    report = subprocess.run(wrk, cwd=nginx.folder, check=True, capture_output=True, text=True).stdout
    requests = int(re.findall(r"(\d+) requests in", report)[0])
    if agent:
        eventually("the agent to count all", lambda: agent.counter("lines_counted") >= counted + requests)
    after = nginx.cpu_seconds(), agent.cpu_seconds() if agent else 0
    return (after[0] - before[0]) / requests * 1e6, (after[1] - before[1]) / requests * 1e6


def main() -> None:
    with new_fleet() as fleet:
        (fleet.folder / "traffic.lua").write_text(TRAFFIC)
        aggregator = fleet.aggregator(plan={})
        log = {"path": fleet.folder / "access_log/access.log", "format": "edgetop"}
        agents = {
            "module": fleet.agent(
                "ring", [aggregator], inputs=[{"ring": fleet.folder / "module/ring", "lanes": 4}]
            ),
            "access_log": fleet.agent("log", [aggregator], inputs=[log]),
        }
        counts = {way: instructions(fleet, way) for way in WAYS}
        servers = {way: start_nginx(fleet, way) for way in WAYS}
        rounds = [{way: one_round(*servers[way], agents.get(way)) for way in WAYS} for _ in range(ROUNDS)]

    print(f"{'Per request':12}{'Instructions':>14}{'Added':>8}{'nginx µs':>10}{'Agent µs':>10}{'Both µs':>9}")
    both = {way: statistics.median(sum(each[way]) for each in rounds) for way in WAYS}
    added = {way: counts[way] / counts["no logging"] - 1 for way in WAYS}
    for way in WAYS:
        nginx, agent = (statistics.median(each[way][part] for each in rounds) for part in (0, 1))
        print(f"{way:12}{counts[way]:14,.0f}{added[way]:8.1%}{nginx:10.2f}{agent:10.2f}{both[way]:9.2f}")
    goal("Instructions that the module adds, in %", 100 * added["module"], at_most=3)
    goal("CPU of module and agent / log and agent", both["module"] / both["access_log"], at_most=1)
