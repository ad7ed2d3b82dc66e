"""PyTorch on random pictures that are already in memory.

pytorch.py train|predict BACKBONE SIZE eager|channels-last|compiled BATCH STEPS
pytorch.py export BACKBONE SIZE BATCH FILE
pytorch.py product
"""

import json
import os
import sys
import timeit
from collections.abc import Callable

os.environ["TORCHINDUCTOR_FREEZING"] = "1"  # lets the compiled form fold batch norm away; read at import

import timm
import torch

PRODUCT_SIDE = 2048


def seconds_each(step: Callable[[], object], steps: int) -> float:
    """The mean after two warm-up steps: the first compiles, and the second is the first with optimiser state."""
    timeit.timeit(step, number=2)
    return timeit.timeit(step, number=steps) / steps


def published(backbone: str, classes: int, pretrained: bool = False) -> torch.nn.Module:
    """The peer's network, for pictures of any size. With no classes it gives what its last layer would read."""
    if backbone != "polynet":
        return timm.create_model(backbone, pretrained, num_classes=classes)
    from pretrainedmodels.models.polynet import PolyNet, pretrained_settings

    model = PolyNet(max(classes, 1))
    model.avg_pool, model.pretrained_cfg = torch.nn.AdaptiveAvgPool2d(1), pretrained_settings["polynet"]["imagenet"]
    if not classes:
        model.last_linear = torch.nn.Identity()
    return model


def network(backbone: str, size: int, batch: int) -> tuple[torch.nn.Module, torch.Tensor]:
    return published(backbone, classes=2), torch.rand(batch, 3, size, size)


def rows_per_second(training: bool, model: torch.nn.Module, pictures: torch.Tensor, form: str, steps: int) -> float:
    model.train(training)
    if form != "eager":
        model.to(memory_format=torch.channels_last)
        pictures = pictures.contiguous(memory_format=torch.channels_last)
    forward = torch.compile(model) if form == "compiled" else model
    labels = torch.arange(len(pictures)) % 2
    optimiser = torch.optim.AdamW(model.parameters(), lr=5e-4, fused=True)

    def learn() -> None:
        optimiser.zero_grad()
        torch.autograd.backward(torch.nn.functional.cross_entropy(forward(pictures), labels))
        optimiser.step()

    with torch.set_grad_enabled(training):
        return len(pictures) / seconds_each(learn if training else lambda: forward(pictures), steps)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train" | "predict" as work, backbone, size, form, batch, steps]:
            rate = rows_per_second(work == "train", *network(backbone, int(size), int(batch)), form, int(steps))
            print(json.dumps({"rows_per_second": rate}))
        case ["export", backbone, size, batch, file]:
            model, pictures = network(backbone, int(size), int(batch))
            torch.onnx.export(model.eval(), (pictures,), file, input_names=["pictures"], dynamo=False)
        case ["product"]:
            left, right, out = torch.rand(3, PRODUCT_SIDE, PRODUCT_SIDE)
            seconds = min(timeit.repeat(lambda: torch.matmul(left, right, out=out), number=1, repeat=10))
            print(json.dumps({"gigaflops": 2 * PRODUCT_SIDE**3 / seconds / 1e9}))
        case _:
            sys.exit(__doc__)
