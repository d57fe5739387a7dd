"""iResNet-50, the face network of Deng et al., "ArcFace: Additive Angular Margin Loss for Deep
Face Recognition". Its parameters are named as in InsightFace's checkpoints."""

from torch import Tensor, nn


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.bn1 = nn.BatchNorm2d(inputs)
        self.conv1 = _conv(inputs, width, 3)
        self.bn2 = nn.BatchNorm2d(width)
        self.prelu = nn.PReLU(width)
        self.conv2 = _conv(width, width, 3, stride)
        self.bn3 = nn.BatchNorm2d(width)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(_conv(inputs, width, 1, stride), nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        residual = self.prelu(self.bn2(self.conv1(self.bn1(x))))
        total: Tensor = self.bn3(self.conv2(residual)) + self.downsample(x)
        return total


def _layer(inputs: int, width: int, blocks: int) -> nn.Sequential:
    rest = (Block(width, width, stride=1) for _ in range(blocks - 1))
    return nn.Sequential(Block(inputs, width, stride=2), *rest)


class IResNet50(nn.Module):
    SIZE = 112
    num_features = head_hidden_size = 512

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = _conv(3, 64, 3)
        self.bn1 = nn.BatchNorm2d(64)
        self.prelu = nn.PReLU(64)
        self.layer1 = _layer(64, 64, blocks=3)
        self.layer2 = _layer(64, 128, blocks=4)
        self.layer3 = _layer(128, 256, blocks=14)
        self.layer4 = _layer(256, 512, blocks=3)
        self.bn2 = nn.BatchNorm2d(512)
        self.fc = nn.Linear(512 * 7 * 7, 512)
        self.features = nn.BatchNorm1d(512)

    def forward_features(self, x: Tensor) -> Tensor:
        x = self.prelu(self.bn1(self.conv1(x)))
        feature_map: Tensor = self.bn2(self.layer4(self.layer3(self.layer2(self.layer1(x)))))
        return feature_map  # [B, 512, 7, 7]

    def forward_head(self, feature_map: Tensor) -> Tensor:
        embedding: Tensor = self.features(self.fc(feature_map.flatten(1)))
        return embedding  # [B, 512]
