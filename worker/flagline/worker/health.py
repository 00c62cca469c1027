"""The replica's one port: /metrics, /healthz and /readyz."""

import socket
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kafka.errors import KafkaError
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from flagline.model.errors import FlaglineError
from flagline.worker.kafka.clients import open_admin
from flagline.worker.settings import WorkerSettings

BROKER_PROBE_MS = 3000


def serve_health(settings: WorkerSettings, registry: CollectorRegistry) -> int:
    """Serve from a background thread, and return the port."""
    probes = {"/healthz": _why_unhealthy, "/readyz": _why_not_ready}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._reply(HTTPStatus.OK, generate_latest(registry), CONTENT_TYPE_LATEST)
            elif path not in probes:
                self._reply(HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n")
            elif problem := probes[path](settings, registry):
                self._reply(HTTPStatus.SERVICE_UNAVAILABLE, f"{problem}\n".encode())
            else:
                self._reply(HTTPStatus.OK, b"ok\n")

        def _reply(self, status: HTTPStatus, body: bytes, content_type: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Probes come every few seconds, and are not news."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in settings.metrics_host else socket.AF_INET

    try:
        server = Server((settings.metrics_host, settings.metrics_port), Handler)
    except OSError as error:
        raise FlaglineError(
            f"cannot serve metrics on {settings.metrics_host}:{settings.metrics_port} "
            f"({error.strerror}): change FLAGLINE_METRICS_PORT or FLAGLINE_METRICS_HOST"
        ) from None
    threading.Thread(target=server.serve_forever, name="health", daemon=True).start()
    return server.server_port


def _why_unhealthy(settings: WorkerSettings, registry: CollectorRegistry) -> str | None:
    """A loop that is waiting for Kafka to return is healthy: a restart would not help it."""
    last_progress = registry.get_sample_value("flagline_last_progress_timestamp_seconds")
    stalled = time.time() - last_progress if last_progress else 0
    return f"no progress for {stalled:.0f} s" if stalled > settings.stall_seconds else None


def _why_not_ready(settings: WorkerSettings, registry: CollectorRegistry) -> str | None:
    if registry.get_sample_value("flagline_connected_processes") != settings.processes:
        return "loading the model, or connecting to Kafka"
    # An idle consumer cannot tell a quiet topic from a dead broker, so ask the broker.
    try:
        open_admin(settings, bootstrap_timeout_ms=BROKER_PROBE_MS).close()
    except KafkaError, FlaglineError:
        return "Kafka does not answer"
    return None
