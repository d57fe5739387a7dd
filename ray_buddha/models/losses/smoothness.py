"""R: what undated photos add (Qian et al., equations 5 and 6)."""

from torch import Tensor
from torch.nn import functional

from ray_buddha.models.losses.error import masked_mean


def smoothness(
    embedding: Tensor,  # [B, D]
    year: Tensor,  # [M, B]
    dated: Tensor,  # [M, B]
    undated: Tensor,  # [B]
    length_scale: float,
    *,
    as_printed: bool,
) -> Tensor:
    """A mean over pairs of one dated and one undated photo, weighted by their likeness φ.

    As printed it is the mean of φ itself, which pushes the two sets' features apart. Otherwise it
    is the form of Berikov and Litvinenko that the paper cites: photos that look alike get like
    years, and φ passes no gradient.
    """
    # On raw features φ underflows to zero. For unit vectors, ‖a − b‖² is 2 − 2 a·b.
    unit = functional.normalize(embedding if as_printed else embedding.detach(), dim=-1)
    cost = ((unit @ unit[undated].T - 1) / length_scale**2).exp()  # [B, U]
    if not as_printed:
        cost = cost * (year[:, :, None] - year[:, None, undated]).square()  # [M, B, U]
    return masked_mean(cost.sum(-1) / undated.sum().clamp_min(1), dated)
