from concurrent.futures import ThreadPoolExecutor

import pytest

from runtime.errors import Conflict, Invalid, NotFound
from runtime.settings import Settings
from store.models.cache import ModelCache
from store.models.store import ModelStore


@pytest.fixture
def models(tmp_path):
    return ModelStore(Settings(data_dir=tmp_path))


def test_versions_published_together_are_distinct(models):
    with ThreadPoolExecutor(8) as threads:
        versions = list(threads.map(lambda n: models.publish("wing", b"%d" % n, job=str(n)), range(16)))
    assert sorted(versions) == list(range(1, 17))
    assert [models.resolve(f"wing@{version}").read() for version in versions] == [
        b"%d" % n for n in range(16)
    ]


def test_a_job_that_runs_twice_publishes_once(models):
    assert [models.publish("wing", b"", job=job) for job in ("a", "a", "b")] == [1, 1, 2]


def test_a_file_imported_twice_is_one_version_unless_that_is_damaged_or_deleted(models):
    assert [models.publish("wing", content) for content in (b"a", b"a", b"b", b"a")] == [1, 1, 2, 1]
    models.resolve("wing@1").path.write_bytes(b"c")
    models.delete("wing@2")
    assert [models.publish("wing", content) for content in (b"a", b"b")] == [3, 4]


def test_a_bare_name_is_production_or_else_the_newest(models):
    for content in (b"a", b"b", b"c"):
        models.publish("wing", content)
    models.set_alias("wing", "staging", 1)
    assert [models.resolve(ref).version for ref in ("wing", "wing@staging", "wing@2")] == [3, 1, 2]
    models.set_alias("wing", "production", 2)
    assert models.resolve("wing").version == 2
    with pytest.raises(Conflict, match="production"):
        models.delete("wing@2")
    with pytest.raises(Invalid):
        models.set_alias("wing", "7", 2)


def test_a_number_is_never_reused(models):
    models.delete(f"wing@{models.publish('wing', b'')}")
    with pytest.raises(NotFound):
        models.resolve("wing")
    assert models.publish("wing", b"") == 2


@pytest.mark.parametrize("ref", ["leg", "wing@2", "wing@", "wing@0", "wing@x", "../models/wing", "w" * 999])
def test_an_unknown_reference_is_not_found(models, ref):
    models.publish("wing", b"")
    with pytest.raises(NotFound):
        models.resolve(ref)


def test_the_cache_drops_the_least_recently_used(models, fish_model_file):
    a, b, c = (models.resolve(f"{name}@{models.publish(name, fish_model_file)}") for name in "abc")
    cache = ModelCache(2 * len(fish_model_file))
    first, second = cache.load(a), cache.load(b)
    assert cache.load(a) is first
    cache.load(c)
    assert cache.load(a) is first
    assert cache.load(b) is not second


def test_a_bare_name_passes_over_a_version_that_is_not_usable(tmp_path):
    models = ModelStore(Settings(data_dir=tmp_path))
    models.publish("leg", b"first", problem="The labels disagree.")
    with pytest.raises(Conflict, match=r"The labels disagree.*leg@1"):
        models.resolve("leg")
    models.publish("leg", b"second")
    models.publish("leg", b"third", problem="The labels disagree.")
    assert (models.resolve("leg").version, models.resolve("leg@3").version) == (2, 3)
