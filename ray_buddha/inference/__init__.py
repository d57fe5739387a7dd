"""From a model folder and a photo to an answer."""
