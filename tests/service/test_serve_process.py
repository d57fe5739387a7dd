"""`ray-buddha serve` as a terminal runs it, from its start to Ctrl-C."""

import os
import signal
import socket
import tempfile
from pathlib import Path

import httpx
import pytest
from cluster.nodes import BIN, PATIENCE, Program, until

from ray_buddha import UserError
from ray_buddha.commands.serve import serving
from ray_buddha.inference.collection import STATUES_FILE

pytestmark = pytest.mark.slow


def test_a_server_keeps_its_port_and_its_files_to_itself_and_leaves_nothing(
    tiny_model, altered_model, predictor, tmp_path
):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    broken = altered_model()
    (broken / predictor.card.identity / STATUES_FILE).unlink()

    def start(model):
        environment = os.environ | {"RAY_TMPDIR": scratch, "RAY_BUDDHA_VERBOSE": ""}
        command = [BIN / "ray-buddha", "serve", model, f"--port={port}"]
        return Program(command, tmp_path, environment)

    with tempfile.TemporaryDirectory() as scratch, httpx.Client(trust_env=False) as browser:
        server = start(tiny_model)
        try:
            # Serve's own socket is still seconds away.
            until(lambda: server.says("Starting Ray"), "Ray")
            with pytest.raises(UserError, match="is taken"), serving(tiny_model, port=port):
                pass
            until(lambda: server.says("Serving at"), "the server")
            assert browser.get(f"http://127.0.0.1:{port}/healthz", timeout=PATIENCE).is_success
            (folder,) = Path(scratch).iterdir()
            assert folder.stat().st_mode & 0o077 == 0 and (folder / "ray").is_dir()

            # Ray prints a death to the driver's output, unless its private function is replaced.
            (replica,) = server.named("ServeReplica")
            replica.kill()
            until(lambda: set(server.named("ServeReplica")) - {replica}, "another replica")
            os.killpg(server.process.pid, signal.SIGINT)
            assert server.process.wait(PATIENCE) == 0, server.log
            until(lambda: not server.family(), "Ray's processes to end")
            ours = ("✓", "Serving at", *predictor.card.cautions)
            assert [line for line in server.log.splitlines() if not line.startswith(ours)] == []
            assert not folder.exists()

            server = start(broken)
            assert server.process.wait(PATIENCE) == 1
            assert "cannot be served" in server.log and STATUES_FILE in server.log
            assert "Traceback" not in server.log
        finally:
            server.kill()
