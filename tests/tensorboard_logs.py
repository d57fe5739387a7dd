"""Reads a run's logs with TensorBoard's own reader."""

import re
import tempfile
from pathlib import Path

from ray_buddha import storage


def scalars(output):
    """Each tag's steps and values, as written to the first folder that a run's output names."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    folder = re.search(r"TensorBoard's logs go to (.+)\.", output)[1]
    with tempfile.TemporaryDirectory() as copy:
        for name in storage.names_in(folder):
            Path(copy, name).write_bytes(storage.read_bytes(storage.join(folder, name)))
        events = EventAccumulator(copy, purge_orphaned_data=False).Reload()
    tags = events.Tags()["scalars"]
    return {tag: [(event.step, event.value) for event in events.Scalars(tag)] for tag in tags}
