"""From a file's bytes to the crops that a model sees. Everything here may be called from threads."""
