"""Ray's own autoscaler, with a group of GPU nodes that starts empty. The GPUs are only declared."""

import json
import sys

import pytest
from cluster.nodes import PATIENCE, Cluster

pytestmark = pytest.mark.slow

HEAD_ID = "fffffffffffffffffffffffffffffffffffffffffffffffffff00000"
ASK = """
from ray_buddha.errors import UserError
from ray_buddha.pipelines import cluster

for workers in (5, 2):
    try:
        cluster.check_capacity(workers, gpus=True)
    except UserError as error:
        print(error)
    print(f"After asking for {workers} there are {cluster.gpus()}.")
"""


def test_the_cluster_grows_to_a_request_and_one_past_its_limit_is_refused():
    with Cluster() as cluster:
        gpu = {"CPU": 0, "GPU": 2, "object_store_memory": 100_000_000}
        config = {
            "cluster_name": "test",
            "max_workers": 2,
            "provider": {
                # The wheel has Ray's provider of local nodes, but not that provider's defaults.
                "type": "external",
                "module": "ray.autoscaler._private.fake_multi_node.node_provider"
                ".FakeMultiNodeProvider",
                "gcs_address": cluster.address,
                "head_node_id": HEAD_ID,
                "launch_multiple": True,
                "use_node_id_as_ip": True,
                "disable_node_updaters": True,
                "disable_launch_config_check": True,
            },
            **{f"{kind}setup_commands": [] for kind in ("", "head_", "worker_")},
            "cluster_synced_files": [],
            "file_mounts": {},
            "head_node_type": "ray.head.default",
            "available_node_types": {
                "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
                "gpu": {"resources": gpu, "node_config": {}, "min_workers": 0, "max_workers": 2},
            },
        }
        (file := cluster.folder / "autoscaling.yaml").write_text(json.dumps(config))
        cluster.start_head(
            f"--autoscaling-config={file}",
            "--include-dashboard=false",
            cpus=0,
            AUTOSCALER_UPDATE_INTERVAL_S="1",
            RAY_FAKE_CLUSTER="1",
            RAY_CLOUD_INSTANCE_ID=HEAD_ID,
            RAY_enable_autoscaler_v2="1",
        )
        asking = cluster.join(sys.executable, "-c", ASK)
        assert asking.process.wait(PATIENCE) == 0, asking.log
        assert "This run needs 5 GPUs, which is past the autoscaler's limit" in asking.log
        assert "After asking for 5 there are 0." in asking.log
        assert "After asking for 2 there are 2." in asking.log
