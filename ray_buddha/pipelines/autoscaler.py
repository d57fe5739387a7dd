"""Asks a cluster's autoscaler for nodes, and learns whether its limits allow them."""

import json
import time
from collections.abc import Callable
from typing import Any

from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
from ray.autoscaler.sdk import request_resources
from ray.autoscaler.v2.utils import is_autoscaler_v2
from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply  # type: ignore[attr-defined]
from ray.experimental.internal_kv import _internal_kv_get, internal_kv_get_gcs_client

POLL_SECONDS = 1


def is_present() -> bool:
    if is_autoscaler_v2():
        return True
    # The older autoscaler also watches clusters that were started by hand, and cannot grow them.
    # It then makes up a type for each node, `node_` and its id.
    status = json.loads(_internal_kv_get(DEBUG_AUTOSCALING_STATUS) or "{}")
    types = status.get("autoscaler_report", {}).get("active_nodes", {})
    return any(not name.startswith("node_") for name in types)


def grow(resource: str, count: int, arrived: Callable[[], bool]) -> bool:
    """Wait for `count` of a resource. False where the cluster can never have so many.

    Ray does not publish the autoscaler's limits. It does publish a verdict on the size that was
    last requested, and that verdict, unlike one on waiting tasks, ignores what other jobs hold.
    """
    wanted, asked_at = [({resource: 1}, count)], None
    try:
        while not arrived():
            state, verdict = _status()
            # A cluster holds one request at a time, and Ray Data and Ray Train replace it.
            if asked_at is None or _sizes(state.cluster_resource_constraints) != wanted:
                request_resources(bundles=[{resource: 1}] * count)
                asked_at = _status()[0].cluster_resource_state_version
            elif (
                verdict.last_seen_cluster_resource_state_version > asked_at
                and _sizes(verdict.infeasible_cluster_resource_constraints) == wanted
            ):
                return False
            time.sleep(POLL_SECONDS)
    finally:
        request_resources(bundles=[])
    return True


def _status() -> tuple[Any, Any]:
    reply = GetClusterStatusReply.FromString(internal_kv_get_gcs_client().get_cluster_status())
    return reply.cluster_resource_state, reply.autoscaling_state


def _sizes(constraints: Any) -> list[tuple[dict[str, float], int]]:
    return [
        (dict(group.request.resources_bundle), group.count)
        for constraint in constraints
        for group in constraint.resource_requests
    ]
