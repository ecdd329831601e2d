"""A real nginx that logs in the `edgetop` format."""

import http.client
import signal
import socket
from collections.abc import Iterable
from dataclasses import replace
from email.utils import parsedate_to_datetime
from pathlib import Path

from .process import PATIENCE, Process, eventually, free_port
from .traffic import Hit

CONFIG = """
{main}
daemon off;
pid nginx.pid;
error_log stderr notice;
events {{}}
http {{
  client_body_temp_path temp; proxy_temp_path temp;
  fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  log_format edgetop '$host $remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
                     '"$http_referer" "$http_user_agent" $request_time $upstream_cache_status';
  access_log access.log edgetop;
  keepalive_requests 1000000;
  {http}
  server {{
    listen 127.0.0.1:{port};
    if ($http_x_status = 404) {{ return 404 "$http_x_body"; }}
    if ($http_x_status = 503) {{ return 503 "$http_x_body"; }}
    return 200 "$http_x_body";
  }}
}}
"""


class Nginx(Process):
    """`main` and `http` are more directives for those contexts. By default it is a single process."""

    def __init__(self, folder: Path, main: str = "master_process off;", http: str = "") -> None:
        super().__init__(folder, ["/usr/sbin/nginx", "-p", f"{folder}/", "-c", "nginx.conf", "-e", "stderr"])
        self.port = free_port()
        self.log_path = folder / "access.log"
        (folder / "nginx.conf").write_text(CONFIG.format(main=main, http=http, port=self.port))

    def start(self) -> None:
        self.launch()
        self.wait_for_output("nginx/")

        def accepts() -> bool:
            socket.create_connection(("127.0.0.1", self.port)).close()
            return True

        eventually("nginx to listen", accepts)

    def send(self, hits: Iterable[Hit]) -> list[Hit]:
        """Requests each, and returns them with the time, status, size and client that they really had."""
        served = []
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        for hit in hits:
            headers = {
                "Host": hit.domain,
                "Referer": hit.referer,
                "User-Agent": hit.user_agent,
                "X-Status": str(hit.status),
                "X-Body": "x" * hit.bytes,
            }
            connection.request(hit.method, hit.path, headers=headers)
            response = connection.getresponse()
            served.append(
                replace(
                    hit,
                    time=parsedate_to_datetime(response.headers["Date"]).timestamp(),
                    status=response.status,
                    bytes=len(response.read()),
                    client_ip="127.0.0.1",
                    cache_status="-",
                )
            )
        connection.close()
        return served

    def reopen_log(self) -> None:
        """As logrotate asks of it after a rename."""

        def reopened() -> bool:
            # A single process notes a signal only when it next wakes.
            self.signal(signal.SIGUSR1)
            return self.log_path.exists()

        eventually("nginx to reopen its log", reopened)
