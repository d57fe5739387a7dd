import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ray._private.ray_constants import DEFAULT_RUNTIME_ENV_DIR_NAME
from ray._private.runtime_env.working_dir import WorkingDirPlugin

from ray_buddha import UserError, storage


@pytest.mark.parametrize(
    "location", ["gs://b/model", "S3://b/model", "s3://", "s3:///model", Path("s3://b/model")]
)
def test_a_mistyped_address_never_becomes_a_folder_on_disk(location):
    with pytest.raises(UserError, match="s3://BUCKET/KEY"):
        storage.absolute(location)


def test_doubled_and_trailing_slashes_change_nothing():
    assert storage.absolute("s3://b/statues//model/") == "s3://b/statues/model"


def test_a_new_cache_is_closed_to_other_users(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_BUDDHA_CACHE", str(tmp_path / "new" / "cache"))
    assert storage.cache_folder().stat().st_mode & 0o077 == 0


def test_results_may_not_go_into_a_jobs_working_folder(tmp_path):
    WorkingDirPlugin(str(tmp_path / DEFAULT_RUNTIME_ENV_DIR_NAME), None)
    (unpacked,) = tmp_path.glob("*/*")
    with pytest.raises(UserError, match="Ray deletes"):
        storage.check_writable(str(unpacked / "_ray_pkg_0" / "model"))


def test_an_endpoint_without_a_scheme_is_one_clear_message(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", os.environ["AWS_ENDPOINT_URL"].removeprefix("http://"))
    with pytest.raises(UserError, match="starts with http://"):
        storage.check_access("s3://bucket/model")


def test_the_endpoint_of_a_profile_is_used(s3_bucket, tmp_path):
    storage.write_bytes(f"{s3_bucket}/note", b"found")
    environment = os.environ | {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_PROFILE": "own"}
    endpoint = environment.pop("AWS_ENDPOINT_URL")
    del environment["AWS_DEFAULT_REGION"]
    (tmp_path / "config").write_text(f"[profile own]\nendpoint_url = {endpoint}\n")
    # Should the profile be passed over, this fails before AWS is asked anything.
    program = "from ray_buddha import storage; del storage.fs.resolve_s3_region; "
    program += f"print(storage.read_bytes('{s3_bucket}/note').decode())"
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed == "found\n"


def test_ctrl_c_during_a_write_to_s3_leaves_a_whole_file(s3_bucket, monkeypatch):
    file = f"{s3_bucket}/model.json"
    storage.write_bytes(file, b"old")
    system, path = storage.filesystem(file)

    class InterruptedOnOpening:
        def open_output_stream(self, *arguments, **options):
            stream = system.open_output_stream(*arguments, **options)
            signal.raise_signal(signal.SIGINT)
            return stream

    with monkeypatch.context() as patch:
        patch.setattr(storage, "filesystem", lambda _: (InterruptedOnOpening(), path))
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            storage.write_bytes(file, b"new")
        signal.signal(signal.SIGINT, before)
    assert storage.read_bytes(file) in (b"old", b"new")
