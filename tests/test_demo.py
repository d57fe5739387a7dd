import json
import os
import re
import shutil
import socket
import subprocess
from ipaddress import ip_address
from pathlib import Path

import pytest

from ray_buddha import UserError, demo


def test_the_demo_leaves_other_peoples_files_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match="holds other files"):
        demo(tmp_path)


@pytest.mark.slow
def test_the_installed_demo_learns_and_tries_no_address_but_loopback(
    installed, new_user, tmp_path, unavailable
):
    """Runs with no network but loopback, and records every address that any process tries."""
    if not all(map(shutil.which, ["unshare", "ip", "strace"])):
        unavailable("this needs Linux's unshare, ip and strace")
    isolate = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*isolate, "true"]).returncode:
        unavailable("this user may not make a network namespace")
    trace = tmp_path / "trace"
    record = ["strace", "-f", "--seccomp-bpf", "-qq", "-s0", "-o", trace]
    record += ["-e", "trace=connect,sendmmsg", "-e", "signal=none"]
    # torch asks the system for the name of its own socket, which a hosts file can answer.
    hosts = tmp_path / "hosts"
    hosts.write_text(f"127.0.0.1 localhost {socket.gethostname()}\n::ffff:127.0.0.1 localhost\n")
    set_up = 'ip link set lo up && mount --bind "$0" /etc/hosts && exec "$@"'
    isolate += ["sh", "-c", set_up, hosts]
    run = subprocess.run(
        [*isolate, *record, installed, "demo"],
        cwd=tmp_path,
        env=new_user,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "synthetic" in run.stdout and "POST /v1/predict" in run.stdout
    assert not re.search(r"INFO|WARNING|ERROR|Traceback|Warning", run.stderr)
    assert run.stderr.count("Columns used") == 1
    metrics = json.loads((tmp_path / "ray-buddha-demo" / "model" / "metrics.json").read_text())
    assert metrics["dating"]["mae"] < metrics["dating"]["median_guess_mae"] / 2
    assert metrics["recognition"]["top1"] > 0.9

    tried = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace.read_text()))
    assert "127.0.0.1" in {address.removeprefix("::ffff:") for address in tried}
    assert not [a for a in tried if not ip_address(a.removeprefix("::ffff:")).is_loopback]
    assert not Path(new_user["HOME"], "ray_bootstrap_config.yaml").exists()
