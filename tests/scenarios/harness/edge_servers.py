"""Debian's edge servers on loopback, each with its usual log, in front of one small origin."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

from .process import Process, eventually, free_port

# Containers often lack IPv6. A second IPv4 address then takes its place.
INTERFACES_V6 = Path("/proc/net/if_inet6")
HAS_IPV6 = INTERFACES_V6.exists() and " lo\n" in INTERFACES_V6.read_text()
SECOND_ADDRESS = "::1" if HAS_IPV6 else "127.0.0.2"
SECOND_HOST = "[::1]" if HAS_IPV6 else SECOND_ADDRESS

NGINX_FIELDS = """'$host $remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
    '"$http_referer" "$http_user_agent" $request_time $upstream_cache_status'"""
NGINX_JSON = """'{"at":"$time_iso8601","ip":"$remote_addr","method":"$request_method",'
    '"status":$status,"size":$body_bytes_sent,'
    '"in":{"host":"$http_host","uri":"$request_uri","from":"$http_referer","agent":"$http_user_agent"}}'"""
NGINX_FORMATS = {
    "default": f"log_format default {NGINX_FIELDS};",
    "json": f"log_format json escape=json {NGINX_FIELDS};",
    "none": f"log_format none escape=none {NGINX_FIELDS};",
    "json_lines": f"log_format json_lines escape=json {NGINX_JSON};",
    "invalid_json_lines": f"log_format invalid_json_lines {NGINX_JSON};",
}
APACHE_FORMAT = r'LogFormat "%{Host}i %h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\" %D" edge'


class Origin(StreamRequestHandler):
    """Answers with the status and body size that the request's X-Answer asks for."""

    def handle(self) -> None:
        while (line := self.rfile.readline().lower()).strip():
            if line.startswith(b"x-answer:"):
                status, size = map(int, line.split()[1:])
                head = f"HTTP/1.1 {status} OK\r\nContent-Length: {size}\r\nCache-Control: no-store\r\n"
                self.answer = f"{head}Connection: close\r\n\r\n{'x' * size}".encode()
        self.wfile.write(getattr(self, "answer", b""))


@contextmanager
def origin() -> Iterator[int]:
    """Yields its port."""
    with ThreadingTCPServer(("127.0.0.1", 0), Origin) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def nginx(folder: Path, port: int, origin_port: int) -> Process:
    logs = "\n".join(f"{format} access_log {name}.log {name};" for name, format in NGINX_FORMATS.items())
    temporary = " ".join(
        f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{ {temporary} {logs}
          server {{
            listen 127.0.0.1:{port}; listen {SECOND_HOST}:{port};
            location / {{ proxy_pass http://127.0.0.1:{origin_port}; }}
          }}
        }}"""
    )
    return Process(folder, ["/usr/sbin/nginx", "-p", f"{folder}/", "-c", "nginx.conf", "-e", "stderr"])


def apache(folder: Path, port: int, origin_port: int) -> Process:
    modules = "\n".join(
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so"
        for name in ("mpm_prefork", "authz_core", "proxy", "proxy_http")
    )
    (folder / "httpd.conf").write_text(
        f"""{modules}
        ServerName edge.example
        User nobody
        Group nogroup
        PidFile httpd.pid
        DefaultRuntimeDir .
        ErrorLog error.log
        Listen 127.0.0.1:{port}
        Listen {SECOND_HOST}:{port}
        {APACHE_FORMAT}
        CustomLog access.log edge
        ProxyPass / http://127.0.0.1:{origin_port}/
        """
    )
    # It signals its whole process group when it stops.
    return Process(folder, ["setsid", "/usr/sbin/apache2", "-d", folder, "-f", "httpd.conf", "-DFOREGROUND"])


def varnish(folder: Path, port: int, origin_port: int) -> Process:
    work = ["-n", folder / "work"]
    listen = ["-a", f"127.0.0.1:{port}", "-a", f"{SECOND_HOST}:{port}", "-b", f"127.0.0.1:{origin_port}"]
    small = ["-s", "malloc,4m", "-l", "2m", "-p", "thread_pool_min=10"]
    return Process(folder, ["/usr/sbin/varnishd", "-j", "none", "-F", "-T", "none", *work, *listen, *small])


def haproxy(folder: Path, port: int, origin_port: int) -> Process:
    (folder / "haproxy.cfg").write_text(
        f"""global
          maxconn 20
          log stdout local0 info info
        listen edge
          mode http
          log global
          option httplog
          option dontlognull
          option accept-invalid-http-request
          timeout client 60s
          timeout server 60s
          timeout connect 60s
          capture request header User-Agent len 100
          bind 127.0.0.1:{port}
          bind {SECOND_ADDRESS}:{port}
          server origin 127.0.0.1:{origin_port}\n"""
    )
    return Process(folder, ["sh", "-c", "exec /usr/sbin/haproxy -db -f haproxy.cfg >access.log"])


def squid(folder: Path, port: int, origin_port: int) -> Process:
    (folder / "squid.conf").write_text(
        f"""http_port 127.0.0.1:{port} accel
        http_port {SECOND_HOST}:{port} accel
        cache_peer 127.0.0.1 parent {origin_port} 0 originserver no-query no-digest no-netdb-exchange
        never_direct allow all
        http_access allow all
        acl requests has request
        access_log stdio:{folder}/access.log squid requests
        cache_log {folder}/cache.log
        pid_filename none
        visible_hostname edge.example
        pinger_enable off
        cache_mem 0
        shutdown_lifetime 0 seconds
        """
    )
    return Process(folder, ["/usr/sbin/squid", "-N", "-n", f"edgetop{port}", "-f", folder / "squid.conf"])


def caddy(folder: Path, port: int, origin_port: int) -> Process:
    (folder / "Caddyfile").write_text(
        f"""{{
          admin off
          auto_https off
        }}
        :{port} {{
          bind 127.0.0.1 {SECOND_HOST}
          log {{
            output file {folder}/access.log
          }}
          reverse_proxy 127.0.0.1:{origin_port}
        }}
        """
    )
    home = {name: str(folder) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    return Process(folder, ["caddy", "run"], home)


@contextmanager
def serving(server: Callable[[Path, int, int], Process], folder: Path) -> Iterator[int]:
    """Yields its port. `folder` is opened to all, since servers that root starts change their user."""
    folder.chmod(0o777)
    port = free_port()
    with origin() as origin_port:
        process = server(folder, port, origin_port)
        process.launch()

        def listens() -> bool:
            if not process.running:
                raise RuntimeError(f"{process.command} has ended:\n{process.output()}")
            for address in ("127.0.0.1", SECOND_ADDRESS):
                socket.create_connection((address, port)).close()
            return True

        try:
            eventually(f"{server.__name__} to listen", listens)
            yield port
        finally:
            # Their exit statuses after SIGTERM differ.
            process.signal(signal.SIGTERM)
            process.wait()
