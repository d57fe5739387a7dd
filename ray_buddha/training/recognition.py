"""How the recogniser is trained: a teacher, then GLSA on its saliency, then both branches."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import torch
from torch.nn import functional

from ray_buddha.models.building import build_encoder
from ray_buddha.models.encoder import Batch
from ray_buddha.models.glsa import on_photo
from ray_buddha.models.recogniser import PooledTokens, Recogniser
from ray_buddha.models.settings import RecognitionSettings
from ray_buddha.training.feeds import HeldFeed, split, transformed
from ray_buddha.training.loop import Stage
from ray_buddha.training.objectives import ClassObjective, SaliencyObjective
from ray_buddha.training.recipe import SCORED_PICTURES, Recipe, Trained
from ray_buddha.training.saliency import cell_saliency, mark_salient
from ray_buddha.training.targets import sample

SALIENCY_BATCH = 8


class RecognitionRecipe(Recipe):
    @property
    def settings(self) -> RecognitionSettings:
        assert isinstance(self.blueprint.settings, RecognitionSettings)
        return self.blueprint.settings

    def train(self) -> Trained:
        settings = self.settings
        if settings.local == "none":
            return self._global_alone()
        marks = self._marks() if settings.has_glsa else None
        recogniser: Recogniser = self.new_network(settings)
        body = recogniser.body
        if body.glsa and marks:
            objective = SaliencyObjective(body.glsa, settings.grid)
            self.run(Stage("GLSA", objective, marks, settings.glsa_schedule))
            body.glsa.requires_grad_(False)
        if not isinstance(body.local, PooledTokens):
            return self._fit_classes("recognition", recogniser, fixed_body=False)
        # GLSA reads the teacher's tokens, so the trunk stays as the teacher left it.
        body.main = self.teacher().body.main
        batches = self.supply.load(sample(self.targets.rows, SCORED_PICTURES))
        vectors = transformed(batches, lambda batch: {"vector": body(batch)}, self.device)
        body.local.fit(vectors.data["vector"][:, -body.local.width :])
        return self._fit_classes("recognition", recogniser, fixed_body=True)

    def teacher(self) -> Recogniser:
        network = self._global_alone().network
        assert isinstance(network, Recogniser)
        return network

    def saliency(self, batches: Iterable[Batch]) -> HeldFeed:
        """The teacher's `saliency` of each cell, beside what GLSA reads of the same photos."""
        teacher = self.teacher()
        encoder = teacher.body.main.encoder
        if encoder is None:
            encoder = build_encoder(self.blueprint).to(self.device).eval()
            self.supply.load_weights(encoder)
        kept = ("row", "extent", "whole" if self.settings.local == "crops" else "cells")

        def measure(batch: Batch) -> Batch:
            features = teacher.body.main.features(batch)
            saliency = cell_saliency(teacher, encoder, features)
            return {name: features[name] for name in kept} | {"saliency": saliency}

        small = (part for batch in batches for part in split(batch, SALIENCY_BATCH))
        return transformed(small, measure, self.device)

    def _marks(self) -> HeldFeed:
        settings = self.settings
        # Marking a photo costs as much as encoding it, and GLSA gains little from many.
        photos = settings.teacher_photos or min(max(len(self.targets.labelled) // 8, 64), 256)
        key = ("saliency", settings.local, photos, self._teacher_key)
        data = self.once(key, lambda: self.saliency(self.supply.load_for_teacher(photos))).data
        allowed = on_photo(data["extent"], settings.grid)
        salient = mark_salient(data["saliency"], allowed, settings.salient_share)
        return HeldFeed(data | {"salient": salient})

    @property
    def _teacher_key(self) -> Hashable:
        return self.settings.schedule, self.settings.balance, self.settings.ridge

    def _global_alone(self) -> Trained:
        def train() -> Trained:
            teacher: Recogniser = self.new_network(replace(self.settings, local="none"))
            classes = functional.one_hot(torch.as_tensor(self.targets.value)).float()
            self.fit_projection(teacher.body.main, classes)
            name = "recognition" if self.settings.local == "none" else "teacher"
            return self._fit_classes(name, teacher, fixed_body=self.settings.trunk.frozen)

        return self.once(("teacher", self._teacher_key), train)

    def _fit_classes(self, name: str, network: Recogniser, *, fixed_body: bool) -> Trained:
        settings, body = self.settings, network.body
        noise = body.main.noise(settings.ridge, len(self.targets.labelled))
        objective = ClassObjective(
            None if fixed_body else body, network.head, self.targets, settings.balance, noise
        )
        vectors = self.vectors(body) if fixed_body else None
        return self.fit_head(name, network, objective, settings.schedule, vectors)
