import numpy as np
import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import REGISTRY
from redis import Redis

from deploy.local.ports import free_port
from deploy.local.redis_server import RedisServer
from flagline.model import Classifier
from flagline.model.errors import FlaglineError
from flagline.worker import cache as cache_module
from flagline.worker.cache import ScoreCache
from flagline.worker.settings import CacheSettings
from tests.support.comments import HARMLESS, THREAT, alarmist, classifier
from tests.support.secure_kafka import write_certificate

TEXTS = [THREAT, HARMLESS, f"{HARMLESS} {THREAT}", "", "half \ud83d"]


def cache_at(url, **settings):
    return ScoreCache(CacheSettings(redis_url=url, **{"redis_timeout_ms": 30_000} | settings))


def hits():
    return REGISTRY.get_sample_value("flagline_cache_lookups_total", {"result": "hit"})


def errors():
    return REGISTRY.get_sample_value("flagline_cache_errors_total")


def assert_unchanged(cache, texts, model=None):
    model = model or classifier()
    cached, direct = cache.score_batch(model, texts), model.score_batch(texts)
    assert list(cached) == list(direct)
    assert np.array_equal(cached.sentence_bounds, direct.sentence_bounds)


def warmed(cache):
    """The second call waits for the first one's write."""
    assert_unchanged(cache, TEXTS)
    assert_unchanged(cache, TEXTS)
    return cache


@pytest.mark.parametrize("fast", [True, False])
@given(texts=st.lists(st.sampled_from(TEXTS) | st.text(), max_size=8))
def test_a_comment_scores_the_same_from_the_cache(redis_url, fast, texts):
    cache = cache_at(redis_url)
    assert_unchanged(cache, texts, classifier(fast))
    before = hits()
    assert_unchanged(cache, texts[::-1], classifier(fast))
    assert hits() - before == len(texts)


def test_models_do_not_share_scores(redis_url):
    cache = cache_at(redis_url)
    assert_unchanged(cache, TEXTS)
    assert_unchanged(cache, TEXTS, Classifier.from_artifact(alarmist(), fast=True, device="cpu"))


def test_every_key_expires(private_redis):
    warmed(cache_at(private_redis.url, cache_seconds=600))
    redis = Redis.from_url(private_redis.url)
    assert [0 < redis.ttl(key) <= 600 for key in redis.scan_iter()] == [True] * len(TEXTS)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda redis, key: redis.set(key, b"x"),
        lambda redis, key: redis.set(key, bytes(len(redis.get(key)))),
        lambda redis, key: redis.setrange(key, 3, b"\x3e\x01"),
        lambda redis, key: (redis.delete(key), redis.lpush(key, "another type")),
    ],
)
def test_junk_is_a_miss_and_is_replaced(private_redis, spoil):
    cache, redis = warmed(cache_at(private_redis.url)), Redis.from_url(private_redis.url)
    for key in redis.scan_iter():
        spoil(redis, key)
    before = hits()
    assert_unchanged(cache, TEXTS)
    assert hits() == before
    assert_unchanged(cache, TEXTS)
    assert hits() == before + len(TEXTS)


def test_a_frozen_redis_is_left_alone_for_a_while(private_redis, monkeypatch):
    monkeypatch.setattr(cache_module, "REST_SECONDS", 3600)
    cache, before = cache_at(private_redis.url, redis_timeout_ms=50), errors()
    private_redis.freeze()
    for _ in range(5):
        assert_unchanged(cache, TEXTS)
    assert errors() == before + 1


def test_the_cache_is_used_again_when_redis_returns(private_redis, monkeypatch):
    monkeypatch.setattr(cache_module, "REST_SECONDS", 0)
    cache = cache_at(private_redis.url)
    private_redis.stop()
    assert_unchanged(cache, TEXTS)
    private_redis.start()
    before = hits()
    warmed(cache)
    assert hits() == before + len(TEXTS)


def test_tls_and_a_password(tmp_path, request):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = str(write_certificate(authority, tmp_path / "redis.pem", "127.0.0.1"))
    tls = ["--tls-port", str(port), "--tls-cert-file", pem, "--tls-key-file", pem]
    server = RedisServer(tmp_path, *tls, "--tls-auth-clients", "no", "--requirepass", "s3cret")
    request.addfinalizer(server.stop)
    server.start()
    for password, ca_file, failures in [
        ("s3cret", tmp_path / "ca.pem", 0),
        ("wrong", tmp_path / "ca.pem", 1),
        ("s3cret", None, 1),
    ]:
        before = errors()
        url = f"rediss://:{password}@127.0.0.1:{port}"
        assert_unchanged(cache_at(url, redis_ca_file=ca_file), TEXTS)
        assert errors() - before == failures


def test_a_bad_url_is_refused_without_quoting_it():
    with pytest.raises(FlaglineError, match="FLAGLINE_REDIS_URL") as refusal:
        cache_at("redis://user:s3cret/x@127.0.0.1")
    assert "s3cret" not in str(refusal.value)
