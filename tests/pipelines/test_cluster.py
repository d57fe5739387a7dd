import socket

import pytest
import ray
from cluster.nodes import until

from ray_buddha import UserError
from ray_buddha.pipelines import cluster


@pytest.fixture
def no_ray(monkeypatch):
    """Other tests leave a local Ray running, and these must neither see nor start one."""
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.delattr(ray, "init")


def test_an_empty_address_is_no_cluster(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "")
    assert not cluster.on_cluster()


@pytest.mark.parametrize("address", ["http://127.0.0.1:8265", "ray://127.0.0.1:10001", "localhost"])
def test_an_address_that_is_not_a_heads_is_one_clear_message(no_ray, monkeypatch, address):
    monkeypatch.setenv("RAY_ADDRESS", address)
    with pytest.raises(UserError, match="ray job submit"):
        cluster.connect()


def test_a_head_that_is_not_there_is_refused_at_once(no_ray, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(UserError, match=r"Cannot join.*refused"):
            cluster.connect()


def test_cores_that_other_work_holds_are_not_offered(monkeypatch):
    cluster.connect()
    monkeypatch.setattr(cluster, "on_cluster", lambda: True)
    (size,) = cluster.nodes().values()
    held = ray.util.placement_group([{"CPU": 1}])
    try:
        until(lambda: 0 < cluster.largest_node() < size, "the held core to be left out", seconds=60)
    finally:
        ray.util.remove_placement_group(held)
