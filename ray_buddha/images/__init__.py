"""From a file's bytes to the crops that a model sees. All of it is safe to call from threads."""
