"""A real S3-compatible server on loopback: SeaweedFS."""

import json
import os
import shutil
from pathlib import Path

from deploy.local.ports import free_port
from deploy.local.server import Server

KEY, SECRET = "flagline-test", "flagline-test-secret"


def s3_server(folder):
    """The server, not yet started, and its address."""
    installed = Path.home() / ".cache/flagline/seaweedfs/bin"
    weed = shutil.which("weed", path=f"{os.environ['PATH']}{os.pathsep}{installed}")
    assert weed, "install seaweedfs"
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": KEY, "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("port", "port.grpc")
    }
    command = [
        *(weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64"),
        *("-volume.max=100", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    return Server(command, folder, "Start Seaweed S3 API"), f"http://127.0.0.1:{ports['s3.port']}"
