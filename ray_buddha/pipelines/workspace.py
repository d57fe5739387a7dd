"""Where a run keeps what it can make again: crops, features and checkpoints."""

from ray_buddha import storage
from ray_buddha.config import Config
from ray_buddha.errors import UserError
from ray_buddha.pipelines import cluster

SHARED_NAME = "ray-buddha-work"


def with_workspace(config: Config, destination: str | None = None) -> Config:
    """Settle `run.work` on a folder that every worker can reach."""
    if config.run.work:
        work = storage.absolute(config.run.work)
    elif cluster.on_cluster() and destination and storage.is_s3(destination):
        in_bucket = "/" in destination.removeprefix("s3://")
        work = storage.join(storage.parent(destination) if in_bucket else destination, SHARED_NAME)
    elif cluster.on_cluster() and (len(cluster.nodes()) > 1 or cluster.autoscales()):
        raise UserError(
            "The cluster's nodes share no disk. Write to an s3:// address, or name a folder that "
            "all of them reach with --set run.work=FOLDER."
        )
    else:
        work = str(storage.cache_folder())
    storage.check_access(work)
    return config.changed({"run.work": work})


def work_folder(config: Config, *names: str) -> str:
    return storage.join(config.run.work or str(storage.cache_folder()), *names)
