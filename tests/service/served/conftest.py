import io
import shutil

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from ray import serve

from ray_buddha.commands.serve import serving
from ray_buddha.inference.collection import STATUES_FILE
from ray_buddha.inference.folder import DETECTOR
from ray_buddha.inference.predictor import Query
from ray_buddha.service.access import Key
from ray_buddha.service.deployment import Buddha

from .words import CAUTION, KEY, MARKUP


@pytest.fixture(scope="package")
def server(tiny_model):
    """The address of the tiny model, served as `ray-buddha serve` does it, with no key."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_BUDDHA_API_KEY", raising=False)
        with serving(tiny_model) as url:
            yield url


@pytest.fixture(scope="package")
def api(server):
    with httpx.Client(base_url=server, timeout=120, trust_env=False) as client:
        yield client


def serve_beside(server, name, model, key=None):
    replica = Buddha.options(ray_actor_options={"num_cpus": 0}, graceful_shutdown_wait_loop_s=0.1)
    serve.run(replica.bind(str(model), key), name=name, route_prefix=f"/{name}")
    return f"{server}/{name}"


@pytest.fixture(scope="package")
def noise():
    png = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 200, 3), "u1")).save(png, "PNG")
    return png.getvalue()


@pytest.fixture(scope="package")
def locked(server, altered_model, predictor, noise):
    """The address of a model with a key, a caution and markup for titles. Noise is unfamiliar."""
    likeness = predictor.predict(noise).parallels[0].similarity
    folder = altered_model(cautions=[CAUTION], familiar_from=(likeness + 1) / 2)
    file = folder / predictor.card.identity / STATUES_FILE
    table = pq.read_table(file)
    titles = pa.array([MARKUP] * len(table))
    pq.write_table(table.set_column(table.column_names.index("title"), "title", titles), file)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_BUDDHA_API_KEY", KEY)
        key = Key.from_environment()
    return serve_beside(server, "locked", folder, key)


@pytest.fixture(scope="package")
def with_faces(server, altered_model, predictor, detector_file):
    """The address of a model that finds faces, and to which every photo is familiar."""
    folder = altered_model(finds_faces=True, familiar_from=-1)
    shutil.copy(detector_file, folder / predictor.card.identity / DETECTOR)
    return serve_beside(server, "faces", folder)


@pytest.fixture(scope="package")
def known_photo(photos, predictor):
    """A training photo, which is as familiar as any can be."""
    return next(photo for photo in photos if _is_training(predictor, photo))


def _is_training(predictor, photo):
    look = predictor.networks([predictor.crop(Query(str(photo)))])["look"]
    return predictor.collection.compare(look, ())[0] > 0.999
