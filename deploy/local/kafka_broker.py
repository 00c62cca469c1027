"""Apache Kafka in KRaft mode on loopback, run from its Maven artifacts."""

import hashlib
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from deploy.local.ports import free_port
from deploy.local.server import Server

POM = Path(__file__).with_name("pom.xml")
CACHE = Path.home() / ".cache" / "flagline"
CLUSTER_ID = "ZmxhZ2xpbmUtbG9jYWwtMQ"

# A small JVM that starts quickly matters more here than one that peaks high.
JAVA = ("java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
LOG_LEVELS = (
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)
PROPERTIES = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "log.dirs": "data",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.dedupe.buffer.size": "4194304",
    # After a crash, the broker may not register again until its old session has expired.
    "broker.heartbeat.interval.ms": "500",
    "broker.session.timeout.ms": "4000",
}


def kafka_jars() -> Path:
    """The folder of jars, which Maven fills the first time."""
    jars = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as download:
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={download}/jars"]
            subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", POM, *goal], check=True)
            Path(download, "jars").move(jars)
    return jars


class KafkaBroker(Server):
    """One node. `properties` add to or replace those of a lone plaintext broker."""

    def __init__(
        self, folder: Path, properties: Mapping[str, str] | None = None, *, port: int | None = None
    ) -> None:
        self.port = port or free_port()
        self.bootstrap_servers = f"127.0.0.1:{self.port}"
        controller = f"127.0.0.1:{free_port()}"
        self.properties = {
            **PROPERTIES,
            "node.id": "1",
            "controller.quorum.voters": f"1@{controller}",
            "listeners": f"PLAINTEXT://{self.bootstrap_servers},CONTROLLER://{controller}",
            **(properties or {}),
        }
        self._java = [*JAVA, *LOG_LEVELS, "-cp", f"{kafka_jars()}/*"]
        command = [*self._java, "kafka.Kafka", "server.properties"]
        super().__init__(command, folder, "Kafka Server started")

    def start(self, *, detached: bool = False) -> None:
        lines = [f"{name}={value}\n" for name, value in self.properties.items()]
        (self.folder / "server.properties").write_text("".join(lines))
        if not (self.folder / "data").exists():
            tool = [
                "kafka.tools.StorageTool",
                "format",
                "-t",
                CLUSTER_ID,
                "-c",
                "server.properties",
            ]
            subprocess.run(
                [*self._java, *tool], cwd=self.folder, check=True, stdout=subprocess.PIPE
            )
        super().start(detached=detached)
