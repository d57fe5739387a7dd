import pytest

from ray_buddha.config import load_config
from ray_buddha.pipelines.planning import settle
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.tune.space import read_space
from ray_buddha.pipelines.tune.study import plan_studies

# Heads on a small frozen trunk, so that a trial takes a fraction of a second.
_MODEL = {"trunk.train": "none", "schedule": {"epochs": 4, "min_steps": 24}}
_QUICK = {
    "folds": 2,
    "dating": _MODEL,
    "recognition": _MODEL
    | {"teacher_photos": 16, "glsa_width": 16, "glsa_schedule": {"epochs": 1, "min_steps": 8}},
}


@pytest.fixture(scope="session")
def quick():
    """The options of a command."""
    return {"preset": "tiny", "settings": _QUICK}


@pytest.fixture(scope="session")
def quick_config():
    return load_config("tiny", overrides=_QUICK)


@pytest.fixture(scope="session")
def sample_dataset(sample_catalogue, quick_config):
    return load_dataset(sample_catalogue, quick_config)


@pytest.fixture(scope="session")
def plan(sample_dataset, quick_config):
    def plan(space, settings=None, dataset=sample_dataset):
        config = quick_config.changed(settings or {})
        return plan_studies(dataset, settle(config, dataset), read_space(space, config))

    return plan
