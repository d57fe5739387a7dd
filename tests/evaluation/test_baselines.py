from dataclasses import replace

import pytest
import torch
from torch import nan, tensor

from ray_buddha.evaluation.baselines.classical import gaussian_process, nearest_neighbour
from ray_buddha.evaluation.baselines.gcnboost import gcnboost, propagate
from ray_buddha.evaluation.baselines.problem import Problem
from ray_buddha.evaluation.baselines.ssdkl import DeepKernel, ssdkl


@pytest.fixture
def task():
    """The year follows the features' direction. The last 40 of 120 photos have no label."""
    torch.manual_seed(0)
    features, places = torch.randn(120, 3), torch.arange(120)
    truth = 1000 + 400 * features[:, 0] / features.norm(dim=1)
    return Problem(features, truth.where(places < 80, nan), places < 16, 0, truth), truth[80:]


@pytest.mark.parametrize("baseline", [nearest_neighbour, gaussian_process, gcnboost, ssdkl])
def test_each_baseline_halves_the_guesss_error_on_unlabelled_photos(baseline, task):
    problem, truth = task
    guessed = (truth - problem.years.nanmedian()).abs().mean()
    assert (baseline(problem)[80:] - truth).abs().mean() < guessed / 2


def test_the_nearest_neighbour_is_by_angle_and_not_by_distance():
    features = tensor([[10.0, 0], [1, 1], [1, 0.1]])
    problem = Problem(features, tensor([700, 1300, nan]), torch.zeros(3, dtype=torch.bool))
    assert nearest_neighbour(problem)[2] == 700


def test_propagation_equals_the_normalised_adjacency_of_equal_years():
    features, years = torch.randn(6, 4), tensor([900.0, 1200, 900, 1500, 1200, 900])
    adjacency = (years[:, None] == years).float()
    scale = adjacency.sum(1).rsqrt()
    expected = (scale[:, None] * adjacency * scale) @ features
    assert torch.allclose(propagate(features, years), expected, atol=1e-6)


def test_gcnboost_answers_alike_for_photos_that_share_a_pseudo_label(task):
    years = gcnboost(replace(task[0], pseudo_years=torch.full((120,), 1111.0)))
    assert years[80:].std() < 0.01 < years[:80].std()


def test_the_deep_kernels_loss_grows_with_its_doubt_about_unlabelled_photos():
    torch.manual_seed(0)
    batch = {"row": torch.arange(20), "vector": torch.randn(20, 3), "year": torch.randn(20)}
    model = DeepKernel(batch["vector"])
    sure = model(batch)["loss"]
    model.unlabelled = batch["vector"] + 1000
    assert model(batch)["loss"] > sure + 0.5


def test_the_deep_kernels_posterior_is_a_gaussian_processs():
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF

    seen, years, new = torch.randn(20, 3) * 20, torch.randn(20), torch.randn(5, 3) * 20
    model = DeepKernel(new).requires_grad_(False)
    _, mean, variance = model.posterior(seen, years, new)
    process = GaussianProcessRegressor(RBF(), alpha=model.log_noise.exp().item(), optimizer=None)
    process.fit(model.embed(seen).numpy(), years.numpy())
    expected, spread = process.predict(model.embed(new).numpy(), return_std=True)
    assert mean.numpy() == pytest.approx(expected, abs=1e-3)
    assert variance.numpy() == pytest.approx(spread**2, abs=1e-3)
