"""How many trials run at once, and what each reserves."""

import math
from dataclasses import dataclass

from ray_buddha.pipelines.spread import GPU_SHARE
from ray_buddha.pipelines.tune.study import Study

# Trials that all start at once learn nothing from one another, however large the cluster.
FEWEST_WAVES = 3
# The actor of a trial on Ray Train only waits, and Tune wants it to reserve something.
WAITING_CPU = 0.01


@dataclass(frozen=True)
class Slots:
    count: int
    cpu: float
    gpu: float = 0


def plan_slots(study: Study, trials: int, *, cpus: int, node_cpus: int, gpus: int) -> Slots:
    run, most = study.config.run, math.ceil(trials / FEWEST_WAVES)
    if (workers := run.workers or 1) > 1:
        # Tune does not count Train's workers. On CPUs, one trial's workers take all the cores.
        return Slots(max(1, min(most, gpus // workers)) if run.gpus else 1, WAITING_CPU)
    if run.gpus:
        share = GPU_SHARE if study.frozen else 1
        return Slots(max(1, min(most, cpus, int(gpus / share))), 1, share)
    count = min(most, cpus)
    return Slots(count, max(1, min(node_cpus, cpus // count)))
