"""Hyperparameter search. Each model has a study of its own, and is judged by its own error."""
