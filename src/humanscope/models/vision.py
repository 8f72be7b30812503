"""Image classifiers and object detectors from transformers. Their results are plain JSON, so they can be kept."""

import re
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from PIL import Image

from humanscope.errors import InputError, unknown_name
from humanscope.schema.item import label

GROUNDING_DINO = "IDEA-Research/grounding-dino-base"
_PROMPTED = ("grounding-dino", "mm-grounding-dino")


class _Vision:
    def __init__(self, name: str) -> None:
        from humanscope.models.checkpoint import Checkpoint

        self._checkpoint = Checkpoint.find(name, None)
        self.name = self._checkpoint.public_name

    @cached_property
    def labels(self) -> list[str]:
        return [label(name) for _, name in sorted(self._checkpoint.config.id2label.items())]

    def labels_named(self, names: Sequence[str]) -> set[str]:
        if unknown := [name for name in map(label, names) if name not in self.labels]:
            raise InputError(unknown_name(f"label of {self.name}", unknown[0], self.labels[:100]))
        return set(map(label, names))

    def _weights(self, loader: str, **changes: Any) -> Any:
        import transformers

        from humanscope.models.checkpoint import one_device

        return self._checkpoint.weights(one_device(), "float32", getattr(transformers, loader), **changes)


class Classifier(_Vision):
    @property
    def identity(self) -> object:
        return self._checkpoint.revision

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return self._checkpoint.image_processor(), self._weights("AutoModelForImageClassification")

    def __call__(self, image: Image.Image) -> dict[str, float]:
        """The labels with any probability to speak of."""
        import torch

        processor, model = self._loaded
        with torch.inference_mode():
            logits = model(**processor(images=[image], return_tensors="pt").to(model.device)).logits[0]
        shares = logits.sigmoid() if model.config.problem_type == "multi_label_classification" else logits.softmax(0)
        return {name: round(share, 4) for name, share in zip(self.labels, shares.tolist(), strict=True) if share > 1e-3}


class Detector(_Vision):
    """An object detector. Grounding DINO is told what to find; one with fixed classes must have those asked for."""

    def __init__(self, name: str, things: Sequence[str], threshold: float | None = None) -> None:
        super().__init__(name)
        self._prompted = self._checkpoint.architecture in _PROMPTED
        self._things = sorted({*map(label, things)} if self._prompted else self.labels_named(things))
        self._threshold = (0.35 if self._prompted else 0.9) if threshold is None else threshold
        self.identity = [self._checkpoint.revision, self._things, self._threshold]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        if self._prompted:
            return self._checkpoint.processor({}), self._weights("AutoModelForZeroShotObjectDetection")
        changes = _without_timm(self._checkpoint.config)
        return self._checkpoint.image_processor(), self._weights("AutoModelForObjectDetection", **changes)

    def __call__(self, image: Image.Image) -> dict[str, list[list[float]]]:
        """Pixel boxes by thing, from left to right."""
        import torch

        (processor, model), detections = self._loaded, dict[str, list[list[float]]]()
        wanted = {"threshold": self._threshold, "target_sizes": [image.size[::-1]]}
        for thing in self._things if self._prompted else [None]:
            text = {"text": [f"{thing}."]} if thing else {}
            with torch.inference_mode():
                outputs = model(**processor(images=[image], **text, return_tensors="pt").to(model.device))
            (result,) = getattr(processor, "image_processor", processor).post_process_object_detection(
                outputs, **wanted
            )
            for kind, box in zip(result["labels"].tolist(), result["boxes"].tolist(), strict=True):
                if (name := thing or self.labels[kind]) in self._things:
                    inside = [min(max(corner, 0), edge) for corner, edge in zip(box, image.size * 2, strict=True)]
                    detections.setdefault(name, []).append(inside)
        return {name: sorted(boxes) for name, boxes in detections.items()}


def _without_timm(config: Any) -> dict[str, Any]:
    """Loading arguments that swap DETR's timm ResNet-50, which needs torchvision, for the same one in transformers."""
    import transformers

    backbone = getattr(config, "backbone_config", None)
    if (
        find_spec("timm")
        or config.model_type != "detr"
        or getattr(backbone, "backbone", "") != "resnet50"
        or config.dilation
    ):
        return {}
    config.backbone_config = transformers.AutoConfig.for_model("resnet", out_indices=[1, 2, 3, 4])
    names = {
        "model.conv1.": "model.embedder.embedder.convolution.",
        "model.bn1.": "model.embedder.embedder.normalization.",
    }
    for stage, blocks in enumerate(config.backbone_config.depths):
        for block in range(blocks):
            old, new = f"layer{stage + 1}.{block}", f"encoder.stages.{stage}.layers.{block}"
            for at, (short, long) in enumerate((("conv", "convolution"), ("bn", "normalization"))):
                names[f"{old}.downsample.{at}."] = f"{new}.shortcut.{long}."
                names |= {f"{old}.{short}{step + 1}.": f"{new}.layer.{step}.{long}." for step in range(3)}
    return {"config": config, "key_mapping": {re.escape(old): new for old, new in names.items()}}
