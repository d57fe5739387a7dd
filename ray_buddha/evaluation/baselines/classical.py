"""The baselines that scikit-learn provides."""

import warnings

import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.neighbors import KNeighborsRegressor
from torch import Tensor

from ray_buddha.evaluation.baselines.problem import Problem, kernel_rows


def nearest_neighbour(problem: Problem) -> Tensor:
    """The year of the dated photo with the greatest cosine similarity."""
    features, dated = problem.features, problem.dated
    search = KNeighborsRegressor(n_neighbors=1, metric="cosine")
    search.fit(features[dated].numpy(), problem.years[dated].numpy())
    return torch.as_tensor(search.predict(features.numpy()))


def gaussian_process(problem: Problem) -> Tensor:
    """A squared-exponential kernel with noise, fitted by marginal likelihood."""
    features, rows = problem.standard_features.double(), kernel_rows(problem.dated)
    kernel = ConstantKernel() * RBF(features.shape[1] ** 0.5) + WhiteKernel(0.3)
    process = GaussianProcessRegressor(kernel)
    with warnings.catch_warnings():
        # Where the best kernel is linear, its length scale runs to the bound. That is no fault.
        warnings.simplefilter("ignore", ConvergenceWarning)
        process.fit(features[rows].numpy(), problem.standard_years[rows].numpy())
    return problem.in_years(torch.as_tensor(process.predict(features.numpy())))
