"""`demo`: the whole flow on the built-in sample."""

import shlex
from dataclasses import dataclass

import httpx

from ray_buddha import storage
from ray_buddha.commands.prepare import prepare
from ray_buddha.commands.serve import serving
from ray_buddha.commands.train import TrainedModel, train
from ray_buddha.console import progress, say
from ray_buddha.dataset.folder import open_dataset
from ray_buddha.errors import UserError
from ray_buddha.inference.answers import Answer
from ray_buddha.sample import write_sample

STATUES = 800
WORKERS = 2
MARKER = "ABOUT.txt"
SYNTHETIC = (
    "The demo's statues are synthetic: ray-buddha draws them itself. Its figures show that the "
    "flow works, and say nothing about real statues."
)


@dataclass(frozen=True)
class Demo:
    model: TrainedModel
    # What the server answered for a test statue, and what the catalogue says of it.
    answer: Answer
    catalogued: str

    def __str__(self) -> str:
        answer = self.answer
        return f"""
{self.model}

POST /v1/predict, for a statue that the model never saw:
  answered    {answer.label}, {answer.year} (90% range {answer.year_from}–{answer.year_to})
  catalogued  {self.catalogued}

{SYNTHETIC}

To try the page:
  ray-buddha serve {shlex.quote(self.model.location)}
To train on your own photos:
  ray-buddha train catalogue.xlsx --to my-model"""


def demo(to: storage.Location = "ray-buddha-demo") -> Demo:
    """Draw a sample, prepare it, train on two workers, serve the model and ask it one question."""
    folder = storage.absolute(to)
    _claim(folder)
    say(SYNTHETIC)
    with progress(f"Drawing {STATUES} statues"):
        catalogue = write_sample(storage.join(folder, "sample"), STATUES)
    dataset = prepare(catalogue, storage.join(folder, "dataset"), preset="tiny")
    model = train(
        dataset, storage.join(folder, "model"), overwrite=True, preset="tiny", workers=WORKERS
    )

    entries = open_dataset(dataset.location).entries
    entry = next(e for e in entries if e.split == "test" and e.date_kind == "year")
    with serving(model, port=0) as url, httpx.Client(trust_env=False, timeout=60) as client:
        reply = client.post(f"{url}/v1/predict", content=storage.read_bytes(str(entry.image)))
    answer = Answer.model_validate_json(reply.raise_for_status().content)
    return Demo(model, answer, f"{entry.label}, {entry.year_from}")


def _claim(folder: str) -> None:
    """The demo replaces its own earlier results, and nobody else's files."""
    if storage.is_s3(folder):
        raise UserError("The demo writes to a folder on this machine, not to S3.")
    marker = storage.join(folder, MARKER)
    ours = storage.stat(marker) and storage.read_bytes(marker) == SYNTHETIC.encode()
    if storage.stat(folder) or (storage.names_in(folder) and not ours):
        raise UserError(f"{folder} holds other files. Name a new or empty folder with --to.")
    storage.write_bytes(marker, SYNTHETIC.encode())
