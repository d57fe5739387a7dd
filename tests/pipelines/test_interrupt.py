import signal
import sys

import pytest

from ray_buddha.pipelines.cluster import interruptible


@pytest.mark.parametrize(("status", "raised"), [(0, KeyboardInterrupt), (143, SystemExit)])
def test_an_interrupted_run_never_passes_for_a_finished_one(status, raised):
    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(raised), interruptible():
        # What Ray Train does with Ctrl-C.
        signal.signal(signal.SIGINT, lambda *_: sys.exit(status))
        signal.raise_signal(signal.SIGINT)
    assert signal.getsignal(signal.SIGINT) is before
