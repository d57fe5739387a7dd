"""A synthetic collection for the demo and the tests, drawn from a seed."""

from ray_buddha.sample.collection import write_sample

__all__ = ["write_sample"]
