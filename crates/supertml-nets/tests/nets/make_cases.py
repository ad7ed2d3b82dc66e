"""Records what timm and PyTorch compute, for the tests in pytorch.rs to match.

make_cases.py                    rewrites the small committed cases
make_cases.py FOLDER NAME...     writes cases of pretrained backbones, such as resnet18.tv_in1k
"""

import sys
from pathlib import Path

import timm
import torch
from safetensors.torch import save_file
from timm.models.resnet import BasicBlock, ResNet

CLASSES, BATCH, STEPS, RATE, DECAY = 3, 8, 20, 1e-4, 0.01
MEAN, DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


def micro():
    net = ResNet(BasicBlock, (1, 1, 1, 1), CLASSES, channels=(16, 16, 16, 16), zero_init_last=False)
    net.conv1, net.bn1 = torch.nn.Conv2d(3, 16, 7, 2, 3, bias=False), torch.nn.BatchNorm2d(16)
    net.layer1 = torch.nn.Sequential(BasicBlock(16, 16))
    for norm in net.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            for values, middle in ((norm.weight, 1), (norm.bias, 0), (norm.running_mean, 0), (norm.running_var, 1)):
                values.data.uniform_(middle - 0.3, middle + 0.3)
    return net


def pictures(count, side, channels):
    """Blocks of random brightness on black."""
    coarse = torch.randint(256, (count, channels, 9, 9)) * (torch.rand(count, 1, 9, 9) < 0.5)
    return torch.nn.functional.interpolate(coarse.float(), side).byte()


def standardised(pixels):
    return (pixels / 255 - MEAN) / DEVIATION


def record(path, name, net, side, training_side, channels):
    case = {key.replace("fc.", "head.out."): value.clone() for key, value in net.state_dict().items()}
    case["head.out.weight"] = case["head.out.weight"][..., None, None]
    probe, pool = pictures(2, side, channels), pictures(2 * BATCH, training_side, channels)
    with torch.no_grad():
        case["features"] = net.eval().forward_features(standardised(probe)).mean((2, 3))

    groups = [
        {"params": [p for p in net.parameters() if p.ndim > 1], "weight_decay": DECAY},
        {"params": [p for p in net.parameters() if p.ndim == 1], "weight_decay": 0},
    ]
    optimiser, losses = torch.optim.AdamW(groups, RATE), []
    for step in range(STEPS):
        rows = (torch.arange(BATCH) + 3 * step) % len(pool)
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(net.train()(standardised(pool[rows])), rows % CLASSES)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    with torch.no_grad():
        case["trained_outputs"] = net.eval()(standardised(pool))
    case |= {"losses": torch.tensor(losses), "probe": probe.permute(0, 2, 3, 1), "pool": pool.permute(0, 2, 3, 1)}
    save_file({key: value.contiguous() for key, value in case.items()}, path, {"backbone": name})


if __name__ == "__main__":
    torch.manual_seed(0)
    if sys.argv[1:]:
        for name in sys.argv[2:]:
            net = timm.create_model(name, pretrained=True, num_classes=CLASSES)
            record(Path(sys.argv[1]) / f"{name}.safetensors", name, net, 224, 64, channels=1)
    else:
        for kind, channels in (("grey", 1), ("colour", 3)):
            path = Path(__file__).parent / "cases" / f"{kind}.safetensors"
            record(path, "resnet_micro", micro(), 45, 36, channels)
