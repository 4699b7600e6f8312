"""Trains a ResNet on a folder of class folders, on the GPU if there is one."""

import argparse
from pathlib import Path
from typing import Any

import torch
import torchvision

from godali import fn, pipeline_def, types
from godali.plugin.pytorch import DALIClassificationIterator, LastBatchPolicy


@pipeline_def
def training_images(root: str, side: int, on_gpu: bool) -> Any:
    jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True, name="Reader")
    images = fn.decoders.image_random_crop(
        jpegs, device="mixed" if on_gpu else "cpu", output_type=types.RGB
    )
    images = fn.resize(images, resize_x=side, resize_y=side)
    images = fn.crop_mirror_normalize(
        images, mean=[123.7, 116.3, 103.5], std=[58.4, 57.1, 57.4], mirror=fn.random.coin_flip()
    )
    return images, labels.gpu() if on_gpu else labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "root", type=Path, help="a folder with one folder of JPEG files for each class"
    )
    parser.add_argument("--model", default="resnet50", choices=["resnet18", "resnet34", "resnet50"])
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--side", type=int, default=224, help="the width and height of the crops")
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    arguments = parser.parse_args()

    on_gpu = torch.cuda.is_available()
    device = "cuda" if on_gpu else "cpu"
    pipe = training_images(
        str(arguments.root), arguments.side, on_gpu, batch_size=arguments.batch_size, seed=0
    )
    loader = DALIClassificationIterator(
        pipe, reader_name="Reader", auto_reset=True, last_batch_policy=LastBatchPolicy.FILL
    )

    torch.manual_seed(0)
    classes = sum(entry.is_dir() for entry in arguments.root.iterdir())
    model = torchvision.models.get_model(
        arguments.model, num_classes=classes, zero_init_residual=True
    )
    model.to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), arguments.learning_rate)

    for epoch in range(1, arguments.epochs + 1):
        losses = []
        for (batch,) in loader:
            with torch.autocast(device, torch.bfloat16, enabled=on_gpu):
                scores = model(batch["data"])
                loss: Any = torch.nn.functional.cross_entropy(
                    scores, batch["label"].view(-1).long()
                )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        if losses:
            print(f"epoch {epoch}: loss {torch.stack(losses).mean():.4f}", flush=True)


if __name__ == "__main__":
    main()
