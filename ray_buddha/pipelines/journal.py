"""A run's checkpoints and history, in storage, where its workers and its driver all find them."""

import io
import json
from collections.abc import Callable
from dataclasses import asdict

import torch

from ray_buddha import storage
from ray_buddha.training.loop import Epoch, Journal, State

Listener = Callable[[Epoch], None]

# A line an epoch. A read from S3 asks for the size first and so may stop short of a newer
# version's end, and what it then gets is the older version.
HISTORY = "history.jsonl"


class StoredJournal(Journal):
    def __init__(self, folder: str, listener: Listener | None = None) -> None:
        self.folder, self.listener = folder, listener

    def history(self) -> list[Epoch]:
        return [Epoch(**json.loads(line)) for line in (self.read(HISTORY) or b"").splitlines()]

    def report(self, epoch: Epoch) -> None:
        line = json.dumps(asdict(epoch)) + "\n"
        self.write(HISTORY, (self.read(HISTORY) or b"") + line.encode())
        if self.listener:
            self.listener(epoch)

    def save(self, stage: str, state: State) -> None:
        torch.save(state, buffer := io.BytesIO())
        self.write(f"{stage}.checkpoint", buffer.getvalue())

    def load(self, stage: str) -> State | None:
        content = self.read(f"{stage}.checkpoint")
        return torch.load(io.BytesIO(content), "cpu", weights_only=True) if content else None

    def read(self, name: str) -> bytes | None:
        try:
            return storage.read_bytes(storage.join(self.folder, name))
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes) -> None:
        storage.write_bytes(storage.join(self.folder, name), data)
