import pytest

from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.settings import CatalogueSettings


@pytest.fixture
def touch(tmp_path):
    """Make files. Reading a catalogue does not look inside them."""

    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(b"photo")

    return make


@pytest.fixture
def read_csv(tmp_path):
    """Read a text as the catalogue beside those files."""

    def read(text, **settings):
        file = tmp_path / "catalogue.csv"
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_catalogue(str(file), CatalogueSettings(**settings))

    return read
