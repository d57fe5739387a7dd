"""How the dater is trained."""

import torch

from ray_buddha.models.dater import Dater, DistributionHead
from ray_buddha.models.settings import YEAR_BINS, DatingSettings
from ray_buddha.training.objectives import DatingObjective
from ray_buddha.training.recipe import Recipe, Trained


class DatingRecipe(Recipe):
    def train(self) -> Trained:
        settings, targets = self.blueprint.settings, self.targets
        assert isinstance(settings, DatingSettings)
        dater: Dater = self.new_network(settings)
        body, head, frozen = dater.body, dater.head, settings.trunk.frozen
        self.fit_projection(body, torch.as_tensor(targets.value)[:, None])

        noise = body.noise(settings.ridge, len(targets.labelled))
        objective = DatingObjective(None if frozen else body, head, targets, settings, noise)
        objective.to(self.device)
        centre, spread = targets.year_scale
        head.bins.copy_(torch.as_tensor((targets.year_bins(YEAR_BINS) - centre) / spread))
        if isinstance(head, DistributionHead):
            head.prior.copy_(objective.log_prior(targets.labelled, self.blueprint.folds))
        vectors = self.once("vectors", lambda: self.vectors(body)) if frozen else None
        return self.fit_head("dating", dater, objective, settings.schedule, vectors)
