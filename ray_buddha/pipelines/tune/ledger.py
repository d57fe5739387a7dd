"""A search's folder, on disk or in S3.

    search.json           what is being searched, and which model came of it
    trials/TASK-N.json    each trial, written as it ends
    best.yaml, trials.csv, search.html, model/

A search resumes from its trials' files. `Tuner.restore` would unpickle what it finds in a bucket,
lose the trials since its last snapshot, and allow no more trials than were first asked for.
"""

import re
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from ray_buddha import storage
from ray_buddha.config import Config
from ray_buddha.dataset.shards import digest
from ray_buddha.errors import UserError
from ray_buddha.inference import folder as model_folder
from ray_buddha.models.settings import Task
from ray_buddha.pipelines.tune.trials import Trial

MANIFEST, TRIALS, MODEL = "search.json", "trials", "model"
BEST, TABLE, PAGE = "best.yaml", "trials.csv", "search.html"
_TRIAL_FILE = re.compile(r"(dating|recognition)-\d+\.json")


class _Manifest(BaseModel):
    # Each thing that trials depend on, or its digest, under the words that name it in a message.
    subject: dict[str, str]
    # A digest of the settings and the identity of the model in `model/`.
    model: str | None = None


@dataclass(frozen=True)
class Ledger:
    folder: str

    def path(self, *names: str) -> str:
        return storage.join(self.folder, *names)

    def check_destination(self) -> None:
        storage.check_access(self.folder)
        if not self._manifest() and (storage.stat(self.folder) or storage.names_in(self.folder)):
            raise UserError(f"{self.folder} holds other files. Choose a new or empty folder.")
        storage.check_writable(self.folder)
        model_folder.check_destination(self.path(MODEL), overwrite=True)

    def begin(self, subject: dict[str, str], *, overwrite: bool) -> None:
        """Go on with the same search, or start one. Another is replaced only with `overwrite`."""
        found = self._manifest()
        if found and found.subject == subject:
            return
        if found and not overwrite:
            old = found.subject
            changed = next(name for name in subject | old if old.get(name) != subject.get(name))
            raise UserError(
                f"{self.folder} holds a search with {changed}, which cannot be resumed. "
                "Choose another folder, or add --overwrite to start again."
            )
        # The old model keeps working until its successor is saved.
        for location in (*self._trial_files(), *map(self.path, (BEST, TABLE, PAGE))):
            storage.remove(location)
        self._write(_Manifest(subject=subject))

    def trials(self, task: Task) -> list[Trial]:
        """Those that need not run again. What made a trial fail may have been mended since."""
        trials = [Trial.model_validate_json(storage.read_bytes(f)) for f in self._trial_files()]
        return [trial for trial in trials if trial.task == task and trial.state != "failed"]

    def add(self, trial: Trial) -> None:
        location = self.path(TRIALS, f"{trial.task}-{trial.number:04}.json")
        storage.write_bytes(location, trial.model_dump_json().encode())

    def holds_model(self, config: Config) -> bool:
        """Whether this search has already trained and tested the model of these settings."""
        found = self._manifest()
        whole = model_folder.is_model(self.path(MODEL))
        return bool(found and whole and found.model == self._model_digest(config))

    def note_model(self, config: Config) -> None:
        found = self._manifest()
        assert found
        self._write(_Manifest(subject=found.subject, model=self._model_digest(config)))

    def _model_digest(self, config: Config) -> str:
        card = model_folder.open_model(self.path(MODEL)).card
        return digest(config.model_dump_json(exclude={"run"}), card.identity)

    def _trial_files(self) -> list[str]:
        files = (file.location for file in storage.list_files(self.path(TRIALS)))
        return [file for file in files if _TRIAL_FILE.fullmatch(storage.name(file))]

    def _manifest(self) -> _Manifest | None:
        try:
            return _Manifest.model_validate_json(storage.read_bytes(self.path(MANIFEST)))
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def _write(self, manifest: _Manifest) -> None:
        storage.write_bytes(self.path(MANIFEST), manifest.model_dump_json(indent=2).encode())
