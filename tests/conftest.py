import os

import pytest
from hypothesis import HealthCheck, settings

from deploy.local.kafka_broker import KafkaBroker
from deploy.local.redis_server import RedisServer
from flagline.model.networks import choose_device
from tests.drill.drill import Row
from tests.support.kafka import Kafka
from tests.support.processes import Flagline
from tests.support.rig import Rig
from tests.support.secure_kafka import SecureKafka, secure_broker

# Seeded and quick. No deadline: a first call may wait for numba's compiler.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure():
    # A developer's own settings must not point a test at their services.
    for name in [name for name in os.environ if name.startswith("FLAGLINE_")]:
        del os.environ[name]


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and choose_device("auto") == "cpu":
        pytest.skip("no CUDA device")


def pytest_terminal_summary(terminalreporter):
    """The drill's table. Its rows travel in the tests' reports, which cross processes."""
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    table = [row for report in reports for name, row in report.user_properties if name == "drill"]
    if not table:
        return
    terminalreporter.section("failure drill")
    headings = [name.replace("_", " ") for name in Row._fields]
    for fault, *figures in [headings, *sorted(table)]:
        columns = zip(figures, headings[1:], strict=True)
        cells = "".join(f"{figure:>{len(heading) + 2}}" for figure, heading in columns)
        terminalreporter.line(f"{fault:<46}{cells}")


def _started(server, request):
    request.addfinalizer(server.stop)
    server.start()
    return server


@pytest.fixture(scope="session")
def kafka(tmp_path_factory, request):
    """One real broker for the whole run. Use `kafka.new_topic()`, and leave the broker running."""
    return Kafka(_started(KafkaBroker(tmp_path_factory.mktemp("kafka")), request))


@pytest.fixture
def private_kafka(tmp_path, request):
    """A broker to harm: `private_kafka.broker.stop()`, then `.start()`."""
    return Kafka(_started(KafkaBroker(tmp_path / "kafka"), request))


@pytest.fixture(scope="session")
def secure_kafka(tmp_path_factory, request):
    return SecureKafka(_started(secure_broker(tmp_path_factory.mktemp("secure-kafka")), request))


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory, request):
    return _started(RedisServer(tmp_path_factory.mktemp("redis")), request).url


@pytest.fixture
def private_redis(tmp_path, request):
    """A Redis to harm: `.stop()`, `.start()`, `.freeze()`, `.thaw()`."""
    return _started(RedisServer(tmp_path / "redis"), request)


@pytest.fixture
def flagline(tmp_path):
    """`flagline.run(...)` and `flagline.start(...)`. What still runs at the end is killed."""
    launcher = Flagline(tmp_path)
    yield launcher
    launcher.kill_all()


@pytest.fixture
def rig(kafka, flagline):
    """Fresh topics, and `rig.start()` for a worker on them."""
    return Rig(kafka, flagline)
