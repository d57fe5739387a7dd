"""Files on disk and in S3, behind one set of calls. A location is a path or an `s3://` address."""

import os
import posixpath
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from ray_buddha.errors import UserError

Location = str | os.PathLike[str]

# pyarrow backs off exponentially, so this many attempts outlast an outage of about a minute.
S3_ATTEMPTS = 8
# Where Ray unpacks a job's --working-dir, and runs its command.
_JOB_FOLDER = "/runtime_resources/working_dir_files/"


@dataclass(frozen=True, slots=True)
class File:
    location: str
    size: int
    modified_ns: int


def is_s3(location: Location) -> bool:
    return os.fspath(location).startswith("s3://")


def absolute(location: Location) -> str:
    """The location in a form that means the same in every process."""
    text = os.fspath(location)
    if re.match("s3://[^/]", text):
        # `$DATA/model` doubles a slash where DATA ends in one.
        return "s3://" + posixpath.normpath(text.removeprefix("s3://"))
    if re.match(r"\w{2,}:/", text):
        raise UserError(f"{text} is neither a path nor an address of the form s3://BUCKET/KEY.")
    return os.path.abspath(os.path.expanduser(text))


def join(folder: str, *names: str) -> str:
    return posixpath.join(folder, *names)


def parent(location: str) -> str:
    return os.path.dirname(location)


def name(location: str) -> str:
    return os.path.basename(location)


def cache_folder() -> Path:
    """Where work that can be done again is kept. It is private, since it holds photos."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(absolute(os.environ.get("RAY_BUDDHA_CACHE") or base / "ray-buddha"))
    # Only a command that writes there needs it, and that one reports the fault.
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True)
    return folder


def filesystem(location: str) -> tuple[fs.FileSystem, str]:
    """The pyarrow file system that holds a location, and its path there."""
    if not is_s3(location):
        return fs.LocalFileSystem(), location
    path = location.removeprefix("s3://")
    return _s3(path.partition("/")[0]), path


def _boto_client(**config: Any) -> Any:
    import boto3
    from botocore.config import Config

    # boto3 knows only AWS_DEFAULT_REGION, and AWS's other tools prefer this one.
    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    return session.client("s3", config=Config(**config))


@cache
def _s3(bucket: str) -> fs.FileSystem:
    from botocore import UNSIGNED

    # S3FileSystem ignores an endpoint that a variable or a profile names, and would send a private
    # bucket's name to AWS. boto3 reads them all.
    chosen, usual = (
        _boto_client(signature_version=UNSIGNED, ignore_configured_endpoint_urls=ignore).meta
        for ignore in (False, True)
    )
    retries = fs.AwsStandardS3RetryStrategy(max_attempts=S3_ATTEMPTS)
    if chosen.endpoint_url == usual.endpoint_url:
        return fs.S3FileSystem(region=fs.resolve_s3_region(bucket), retry_strategy=retries)
    return fs.S3FileSystem(
        endpoint_override=chosen.endpoint_url, region=chosen.region_name, retry_strategy=retries
    )


def check_access(location: str) -> None:
    """Turn a wrong key, bucket or endpoint into one message, before any work starts."""
    if not is_s3(location):
        return
    from botocore.exceptions import BotoCoreError, ClientError

    bucket, _, prefix = location.removeprefix("s3://").partition("/")
    try:
        client = _boto_client(connect_timeout=5, retries={"max_attempts": 3})
        client.list_objects_v2(Bucket=bucket, Prefix=prefix, MaxKeys=1)
    except (BotoCoreError, ClientError, ValueError) as error:
        raise UserError(
            f"Cannot use {location}: {str(error).rstrip('.')}. Check the bucket's name, "
            "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, outside AWS, AWS_ENDPOINT_URL, which "
            "starts with http:// or https://."
        ) from error


def _info(location: str) -> fs.FileInfo:
    system, path = filesystem(location)
    return system.get_file_info(path)


def exists(location: str) -> bool:
    return bool(_info(location).type != fs.FileType.NotFound)


def is_folder(location: str) -> bool:
    return bool(_info(location).type == fs.FileType.Directory)


def stat(location: str) -> File | None:
    """The file's size and time, or None where there is no file."""
    info = _info(location)
    return File(location, info.size, info.mtime_ns) if info.is_file else None


def list_files(folder: str, *, recursive: bool = False) -> list[File]:
    """The files of a folder in order of name. A folder that does not exist has none."""
    system, path = filesystem(folder)
    scheme = "s3://" if is_s3(folder) else ""
    found = system.get_file_info(fs.FileSelector(path, allow_not_found=True, recursive=recursive))
    files = [File(scheme + info.path, info.size, info.mtime_ns) for info in found if info.is_file]
    return sorted(files, key=lambda file: file.location)


def names_in(folder: str) -> list[str]:
    """The paths of the files below a folder, counted from it. Hidden files are left out."""
    files = list_files(folder, recursive=True) if is_folder(folder) else []
    paths = (file.location.removeprefix(f"{folder}/") for file in files)
    return [path for path in paths if not name(path).startswith(".")]


def check_writable(location: str) -> None:
    """Find out now, and not after an hour of work, that results cannot be saved here."""
    if _JOB_FOLDER in f"{location}/":
        raise UserError(
            "Ray deletes a job's working folder, and these results would go with it. "
            "Give --to an s3:// address or an absolute path."
        )
    folder = location
    while not is_s3(folder) and not os.path.exists(folder):
        folder = parent(folder)
    probe = join(folder, f".{uuid.uuid4().hex}.probe")
    try:
        write_bytes(probe, b"")
        remove(probe)
    except OSError as error:
        raise UserError(f"Cannot write to {location}: {error.strerror or error}") from None


def read_bytes(location: str) -> bytes:
    system, path = filesystem(location)
    with system.open_input_file(path) as file:
        return bytes(file.read())


def write_bytes(location: str, data: bytes) -> None:
    """Write a file that appears whole or not at all."""
    if is_s3(location):
        # pyarrow stores whatever a stream holds when it is dropped, so Ctrl-C would leave an empty
        # object in place of the old one. Signals reach only the main thread.
        with ThreadPoolExecutor(1) as other_thread:
            return other_thread.submit(_upload, location, data).result()
    target = Path(location)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            # Otherwise a power cut could leave the name on an empty file.
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _upload(location: str, data: bytes) -> None:
    system, path = filesystem(location)
    with system.open_output_stream(path, compression=None) as stream:
        stream.write(data)


def read_table(location: str, columns: list[str] | None = None) -> pa.Table:
    system, path = filesystem(location)
    with system.open_input_file(path) as file:
        return pq.ParquetFile(file).read(columns, use_threads=False)


def write_table(location: str, table: pa.Table) -> None:
    write_bytes(location, parquet_bytes(table))


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    # JPEGs and features do not shrink, and a dictionary of them only costs time.
    pq.write_table(table, sink, compression="none", use_dictionary=False, write_statistics=False)
    return bytes(sink.getvalue())


def remove(location: str) -> None:
    """Delete a file or a whole folder, if it is there."""
    system, path = filesystem(location)
    with suppress(FileNotFoundError):
        (system.delete_dir if is_folder(location) else system.delete_file)(path)
