"""E, C and R: cases worked on paper, degenerate batches, and which way each moves a model."""

import numpy as np
import pytest
import torch
from torch import tensor

from ray_buddha.models.building import build_network
from ray_buddha.models.dater import DistributionHead, YearHead
from ray_buddha.models.losses.closeness import closeness
from ray_buddha.models.losses.error import distribution_error, squared_error
from ray_buddha.models.losses.smoothness import smoothness
from ray_buddha.models.settings import Blueprint, DatingSettings, TrunkSettings, TrunkShape
from ray_buddha.training.objectives import DatingObjective
from ray_buddha.training.targets import Targets

both_forms = pytest.mark.parametrize("as_printed", [True, False])


def near(value):
    return pytest.approx(value, abs=1e-5)


def every(count):
    return torch.ones(1, count, dtype=torch.bool)


def descend(loss, start, steps=400, rate=0.05):
    value = start.clone().requires_grad_()
    optimizer = torch.optim.Adam([value], rate)
    for _ in range(steps):
        optimizer.zero_grad()
        loss(value).backward()
        optimizer.step()
    return value.detach()


def test_the_papers_e_is_the_mean_square_over_exact_years():
    year, mean = tensor([[1.0, 2, 5]]), tensor([0.0, 4, 9])
    assert squared_error(year, mean, tensor([[True, True, False]])).item() == (1 + 4) / 2


def test_our_e_is_the_cross_entropy_against_the_labels_gaussian():
    # N(0, 1) on the bins 0 and 1 is 1 : e^-0.5, or 0.622459 : 0.377541.
    # Against the answer 1/4 : 3/4, that costs 0.622459 ln 4 + 0.377541 ln 4/3.
    logits = tensor([[[0.25, 0.75], [0.9, 0.1]]]).log()
    mean, sigma, dated = tensor([0.0, 1]), torch.ones(2), tensor([[True, False]])
    assert distribution_error(logits, tensor([0.0, 1]), mean, sigma, dated).item() == near(0.971523)


def test_the_printed_c_sums_divergences_with_each_rows_own_pair():
    # Labels are 1 apart and answers 2. The third photo is undated.
    # With σ = 1, p is 0.622459 : 0.377541 and q is 0.880797 : 0.119203, so KL is 0.219162.
    # With σ = 2, p is 0.531209 : 0.468791 and q is 0.622459 : 0.377541, so KL is 0.017275.
    year, mean, sigma = tensor([[0.0, 2, 1]]), tensor([0.0, 1, 0]), tensor([1.0, 2, 1])
    loss = closeness(year, mean, sigma, tensor([[True, True, False]]), as_printed=True)
    assert loss.item() == near(0.219162 + 0.017275)


def test_our_c_averages_divergences_over_the_other_rows():
    # Equal answers make q 1/2 : 1/2, so each KL is ln 2 less the entropy of p.
    # The three rows' p are 0.817574 : 0.182426, 1/2 : 1/2 and 0.407333 : 0.592667.
    mean, sigma = tensor([0.0, 1, 2]), tensor([1.0, 1, 2])
    loss = closeness(torch.zeros(1, 3), mean, sigma, every(3), as_printed=False)
    assert loss.item() == near((0.218095 + 0 + 0.017274) / 3)


@pytest.mark.parametrize(
    ("as_printed", "expected"), [(True, (0.169013 + 1) / 2), (False, (0.169013 * 4 + 1 * 1) / 2)]
)
def test_r_averages_over_pairs_of_a_dated_and_an_undated_photo(as_printed, expected):
    # At right angles, φ is exp(-2 / (2 × 0.75²)) = 0.169013. In the same direction it is 1.
    embedding, dated = tensor([[2.0, 0], [0, 3], [5, 0]]), tensor([[True, False, False]])
    year = tensor([[0.0, 2, 1]])
    loss = smoothness(embedding, year, dated, ~dated[0], 0.75, as_printed=as_printed)
    assert loss.item() == near(expected)


def test_the_papers_e_draws_exact_years_to_their_labels_and_leaves_the_rest():
    mean, exact = tensor([1.0, -2, 3]), tensor([[True, True, False]])
    year = descend(lambda year: squared_error(year, mean, exact), torch.zeros(1, 3))
    assert year[0].tolist() == pytest.approx([1, -2, 0], abs=0.01)


def test_our_e_teaches_each_labels_middle_and_its_width():
    bins, mean, sigma = torch.linspace(-3, 3, 31), tensor([1.0, -0.5]), tensor([0.3, 0.7])
    logits = descend(
        lambda logits: distribution_error(logits, bins, mean, sigma, every(2)),
        torch.zeros(1, 2, 31),
        rate=0.3,
    )
    mass = logits[0].softmax(-1)
    assert torch.allclose(mass @ bins, mean, atol=0.02)
    assert torch.allclose((mass @ bins**2 - mean**2).sqrt(), sigma, atol=0.03)


@both_forms
def test_c_restores_the_gaps_between_labels_but_not_their_place(as_printed):
    mean, start = tensor([0.0, 0.5, 1.5, 2]), tensor([[10.0, 10.1, 10.2, 10.3]])
    year = descend(
        lambda year: closeness(year, mean, torch.ones(4), every(4), as_printed=as_printed), start
    )
    assert torch.allclose(year[0].diff(), mean.diff(), atol=0.02)
    assert year.min() > 8


def test_c_alone_can_move_the_papers_head_from_its_start():
    settings = DatingSettings(form="paper", trunk=TrunkSettings(views=("face",), train="none"))
    head = build_network(Blueprint(settings, TrunkShape(1, 4, 4), grid=8, folds=1)).head
    year, _ = head(torch.eye(4))
    closeness(year, torch.arange(4.0), torch.ones(4), every(4), as_printed=True).backward()
    assert head.linear.weight.grad.any()


def test_the_printed_r_pushes_dated_and_undated_features_apart():
    dated = tensor([[True, False]])
    embedding = descend(
        lambda x: smoothness(x, torch.zeros(1, 2), dated, ~dated[0], 0.75, as_printed=True),
        tensor([[1.0, 0.1], [1, -0.1]]),
    )
    assert torch.cosine_similarity(*embedding, dim=0) < -0.9


def test_our_r_gives_an_undated_photo_the_year_of_its_look_alike():
    embedding = tensor([[1.0, 0], [-1, 0], [1, 0.1]], requires_grad=True)
    dated = tensor([[True, True, False]])

    def loss(unknown):
        year = torch.cat([tensor([1.0, -1]), unknown])[None]
        return smoothness(embedding, year, dated, ~dated[0], 0.75, as_printed=False)

    assert descend(loss, torch.zeros(1)).item() > 0.9
    assert embedding.grad is None


def objective(form, **weights):
    """Rows 0 to 2 have exact years, 3 and 4 have ranges, and 5 and 6 are undated."""
    targets = Targets(
        rows=list(range(7)),
        fold=np.array([1, 1, 0, 1, 0, -1, -1]),
        known=np.arange(7) < 5,
        value=np.array([1200, 1200, -300, 1250, 1900, 0, 0], np.float32),
        span=np.array([0, 0, 0, 100, 700, 0, 0], np.float32),
    )
    torch.manual_seed(0)
    head = YearHead(2, 4) if form == "paper" else DistributionHead(2, 4, hidden=8)
    torch.nn.init.normal_(head.linear.weight)
    return DatingObjective(None, head, targets, DatingSettings(form=form, **weights), noise=0)


DEGENERATE = {
    "one photo": [0],
    "no exact year": [3, 4, 5],
    "nothing dated": [5, 6],
    "nothing undated": [0, 2, 3],
    "one year twice": [0, 1],
    "years far apart": [0, 2],
    "one dated photo": [0, 5, 6],
    "no label that the first head may see": [2, 4, 5],
}


@pytest.mark.parametrize("form", ["paper", "distribution"])
@pytest.mark.parametrize("rows", DEGENERATE.values(), ids=DEGENERATE)
def test_a_degenerate_batch_has_finite_losses_and_gradients(form, rows):
    for scale in (0, 1, 1000):
        model = objective(form, beta=15, gamma=0.1)
        vector = (scale * torch.randn(len(rows), 4)).requires_grad_()
        losses = model({"row": tensor(rows), "vector": vector})
        losses["loss"].backward()
        gradients = [vector.grad, *(parameter.grad for parameter in model.parameters())]
        assert all(value.isfinite().all() for value in [*losses.values(), *gradients])


@pytest.mark.parametrize("form", ["paper", "distribution"])
def test_the_loss_weighs_its_three_terms(form):
    model = objective(form, alpha=2, beta=15, gamma=0.1)
    terms = model({"row": torch.arange(7), "vector": torch.randn(7, 4)})
    assert min(terms.values()) > 0
    assert torch.isclose(terms["loss"], 2 * terms["E"] + 15 * terms["C"] + 0.1 * terms["R"])
