import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import uuid
import venv
from importlib import import_module
from pathlib import Path

import boto3
import pytest
from hatchling.builders.wheel import WheelBuilder
from s3_server import S3Server, point_aws_at_test_server

# Before any test imports Ray or starts it, so that its workers inherit these too.
os.environ.pop("RAY_ADDRESS", None)
point_aws_at_test_server()
import_module("ray_buddha.pipelines")
# A shell's background job ignores Ctrl-C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def _unavailable(reason):
    """Skip on a user's machine. CI provides everything, so there a skip would hide a fault."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def unavailable():
    return _unavailable


@pytest.fixture(scope="session")
def shared_data():
    """Real photos and catalogues that may not be redistributed."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RAY_BUDDHA_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("the evaluation data is not here: set RAY_BUDDHA_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def detector_file(request):
    if named := os.environ.get("RAY_BUDDHA_FACE_DETECTOR"):
        return Path(named)
    folder = request.getfixturevalue("shared_data") / "face-detector"
    return folder / "face_detection_yunet_2023mar.onnx"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["RAY_BUDDHA_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def sample_catalogue(tmp_path_factory):
    """A small synthetic collection. Copy it before changing it."""
    from ray_buddha.sample import write_sample

    return write_sample(tmp_path_factory.mktemp("sample"), statues=300)


@pytest.fixture(scope="session")
def tiny_model(sample_catalogue, tmp_path_factory):
    """The folder of a model trained on `sample_catalogue`, in this process."""
    from ray_buddha.commands.train import train

    folder = tmp_path_factory.mktemp("models") / "tiny"
    train(sample_catalogue, folder, preset="tiny")
    return folder


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    builder = WheelBuilder(str(Path(__file__).parents[1]))
    (file,) = builder.build(directory=str(tmp_path_factory.mktemp("wheel")), versions=["standard"])
    return file


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    """The command, in a new environment that borrows this one's dependencies."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    # A folder that is added so does not bring its own .pth files, and with them the checkout.
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    other_copy = subprocess.run([python, "-Ic", "import ray_buddha"], capture_output=True)
    assert other_copy.returncode, "Ray's workers could import a copy that is not the wheel's"
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
    subprocess.check_call([*pip, "install", "--no-index", "--no-deps", "--ignore-installed", wheel])
    return folder / "bin" / "ray-buddha"


@pytest.fixture
def new_user(tmp_path_factory):
    """Their environment. OpenVINO, for one, would keep quiet by itself where CI is set."""
    home = tmp_path_factory.mktemp("home")
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if not shutil.which("weed"):
        _unavailable("SeaweedFS is not installed: `weed` is not on PATH")
    server = S3Server(tmp_path_factory.mktemp("s3"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def s3_bucket(s3_server):
    """The address of a new, empty bucket."""
    name = f"test-{uuid.uuid4().hex[:12]}"
    boto3.client("s3").create_bucket(Bucket=name)
    return f"s3://{name}"
