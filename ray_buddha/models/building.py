"""Builds either model from its settings, with weights still to be loaded or learned."""

from ray_buddha.models.backbones import create_backbone
from ray_buddha.models.branches import GlobalBranch
from ray_buddha.models.dater import Dater
from ray_buddha.models.encoder import Encoder
from ray_buddha.models.recogniser import Branches, Recogniser
from ray_buddha.models.settings import Blueprint, DatingSettings, TrunkSettings


def build_encoder(blueprint: Blueprint) -> Encoder:
    trunk = blueprint.settings.trunk
    return Encoder(create_backbone(trunk), trunk, blueprint.grid)


def build_trunk(trunk: TrunkSettings, grid: int) -> Encoder:
    """A frozen trunk as it is run: on one picture at a time, whichever view that is."""
    return Encoder(create_backbone(trunk), trunk.one_view, grid)


def build_network(blueprint: Blueprint) -> Dater | Recogniser:
    """A frozen trunk is not part of the network: both models share it, and it runs apart."""
    settings = blueprint.settings
    encoder = None if settings.trunk.frozen else build_encoder(blueprint)
    main = GlobalBranch(settings.trunk, blueprint.shape, encoder)
    if isinstance(settings, DatingSettings):
        return Dater(settings, main, blueprint.folds)
    return Recogniser(Branches(settings, blueprint.shape, main), blueprint.classes, blueprint.folds)
