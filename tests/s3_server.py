"""A real S3 server for the tests: SeaweedFS, on loopback."""

import os
import socket
import subprocess
import time

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

SERVICES = ("master", "volume", "filer", "s3")


def free_ports(count):
    """Ports below those that the system hands out, so that they stay free until they are used."""
    ports = []
    for port in range(20000 + os.getpid() % 400 * 20, 32000):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise RuntimeError("no free ports")


PORTS = dict(zip([*SERVICES, *(f"{s}.grpc" for s in SERVICES)], free_ports(8), strict=True))


def point_aws_at_test_server():
    """No test may reach AWS, or ask for a machine's role."""
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        os.environ.pop(name, None)
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{PORTS['s3']}",
        AWS_ACCESS_KEY_ID="test-key",
        AWS_SECRET_ACCESS_KEY="test-secret",
        AWS_DEFAULT_REGION="us-east-1",
    )


class S3Server:
    def __init__(self, folder):
        self.folder = folder
        self.process = None

    def start(self):
        command = ["weed", "server", f"-dir={self.folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += ["-master.telemetry=false", "-s3", "-s3.port.iceberg=0", "-volume.max=1000"]
        command += ["-master.volumeSizeLimitMB=256", "-volume.preStopSeconds=0"]
        for name in SERVICES:
            command += [f"-{name}.port={PORTS[name]}", f"-{name}.port.grpc={PORTS[f'{name}.grpc']}"]
        with (self.folder / "log.txt").open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        client = boto3.client("s3", config=Config(retries={"max_attempts": 0}))
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if not client.list_buckets()["Buckets"]:
                    client.create_bucket(Bucket="ready")
                client.put_object(Bucket="ready", Key="probe", Body=b"x" * 4096)
                return
            except (BotoCoreError, ClientError):
                time.sleep(0.3)
        self.stop()
        raise RuntimeError((self.folder / "log.txt").read_text()[-2000:])

    def stop(self):
        self.process.kill()
        self.process.wait()
