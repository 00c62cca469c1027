"""Redis on loopback, keeping nothing on disk."""

from pathlib import Path

from deploy.local.ports import free_port
from deploy.local.server import Server


class RedisServer(Server):
    def __init__(self, folder: Path, *options: str, port: int | None = None) -> None:
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [
            *("redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""),
            *("--maxmemory", "256mb", "--maxmemory-policy", "allkeys-lru", *options),
        ]
        super().__init__(command, folder, "Ready to accept connections")
