"""Loopback ports for servers that must be told theirs before they start."""

import atexit
import random
import socket
from contextlib import ExitStack, suppress

# Below the ports that the system hands out by itself, so that no client's connection takes one
# while its server is starting or stopped.
PORTS = range(20_000, 32_768)

_claims = ExitStack()
atexit.register(_claims.close)


def free_port() -> int:
    """A TCP port that no other call, in any process, returns while this process lives."""
    for port in random.SystemRandom().sample(PORTS, len(PORTS)):
        with suppress(OSError), ExitStack() as attempt:
            # Holding the UDP port of the same number claims it, and leaves TCP to the server.
            attempt.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
            _claims.push(attempt.pop_all())
            return port
    raise RuntimeError(f"no port from {PORTS[0]} to {PORTS[-1]} is free on 127.0.0.1")
