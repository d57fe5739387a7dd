"""The server: a Ray Serve deployment, its HTTP API and its page."""

# This sets what keeps Ray off the network, which must happen before Ray is imported.
import ray_buddha.pipelines  # noqa: F401
