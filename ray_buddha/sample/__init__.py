"""A synthetic collection for the demo and the tests, drawn from a seed."""

from ray_buddha.sample.collection import sample_photos, write_sample

__all__ = ["sample_photos", "write_sample"]
