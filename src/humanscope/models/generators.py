"""Text-to-image models: a diffusers pipeline, or an OpenAI-compatible images endpoint."""

import base64
import inspect
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from typing import Any, Protocol

from humanscope.errors import InputError, brief, unknown_name
from humanscope.io.images import Photo
from humanscope.models.concurrent import as_completed
from humanscope.models.endpoint import Endpoint
from humanscope.models.http_calls import Caller, ContentFiltered
from humanscope.models.providers import Provider, ProviderError, provider_of
from humanscope.schema.manifest import ModelInfo
from humanscope.schema.reply import Failure


@dataclass(frozen=True)
class Drawing:
    id: str
    prompt: str
    seed: int


@dataclass(frozen=True)
class Drawn:
    id: str
    photo: Photo | None
    """None where a safety filter withheld it."""


class ImageGenerator(Protocol):
    def describe(self) -> ModelInfo: ...

    def draw(self, drawings: Iterable[Drawing]) -> Generator[Drawn | Failure, None, None]: ...


def open_generator(name: str, arguments: Mapping[str, Any], concurrency: int | None = None) -> ImageGenerator:
    """Opens a text-to-image model. `arguments` go to the pipeline's call, or into the request."""
    if reserved := {"prompt", "n", "model", "generator", "num_images_per_prompt", "output_type"} & set(arguments):
        raise InputError(f"the generator argument {min(reserved)} is set by humanscope.")
    provider = provider_of(name)
    return _Served(provider, name, arguments, concurrency or 4) if provider else _Pipeline(name, arguments)


class _Served:
    def __init__(self, provider: Provider, name: str, arguments: Mapping[str, Any], concurrency: int) -> None:
        self._name, self._arguments, self._width = name, dict(arguments), concurrency
        self._endpoint = Endpoint.parse(name.partition(":")[2], provider)
        self._endpoint.announce_key()

    def describe(self) -> ModelInfo:
        backend, address = self._endpoint.provider.name, self._endpoint.base_url
        return ModelInfo(name=self._name, backend=backend, base_url=address, processor_args=self._arguments)

    def draw(self, drawings: Iterable[Drawing]) -> Generator[Drawn | Failure, None, None]:
        waiting, optional = iter(drawings), {"response_format": "b64_json"}

        def one(drawing: Drawing) -> Drawn | Failure:
            exchange = _ImageExchange(self._endpoint.model, drawing.prompt, self._arguments, optional)
            outcome = caller.post(drawing.id, drawing.id, exchange)
            if isinstance(outcome, Failure):
                return outcome
            return Drawn(drawing.id, None if isinstance(outcome, ContentFiltered) else outcome)

        with Caller(self._endpoint, None, self._width, self._arguments) as caller:
            yield from map(one, islice(waiting, 1))
            yield from as_completed(one, waiting, caller.width)


@dataclass
class _ImageExchange:
    model: str
    prompt: str
    arguments: dict[str, Any]
    optional: dict[str, str]
    """Shared by all requests, so that what the server refuses is sent only once."""
    path: str = "/images/generations"

    def body(self) -> dict[str, Any]:
        return self.optional | self.arguments | {"model": self.model, "prompt": self.prompt, "n": 1}

    def control(self) -> dict[str, Any]:
        return self.body() | {"prompt": "A red apple on a table."}

    def adapt(self, sent: Mapping[str, Any], error: ProviderError) -> bool:
        """Drops `response_format` where the server refuses it, as models that always send the image itself do."""
        if refused := error.refuses("response_format") and sent.get("response_format") == "b64_json":
            self.optional.clear()
        return refused and "response_format" not in self.arguments

    def read(self, response: Any) -> Photo:
        """Decodes the base64 image. An address in its place is not followed: it could lead anywhere."""
        return Photo.from_bytes(base64.b64decode(response["data"][0]["b64_json"]), keep_metadata=True)


class _Pipeline:
    def __init__(self, name: str, arguments: Mapping[str, Any]) -> None:
        from humanscope.models.checkpoint import choose_dtype, locate, one_device

        if find_spec("diffusers") is None:
            raise InputError("a diffusers pipeline needs the generation extra: pip install 'humanscope[generation]'.")
        device = one_device()
        self._info = ModelInfo(
            name=name,
            backend="diffusers",
            revision=locate(name, None, "model_index.json")[1],
            device=device,
            dtype=choose_dtype(None, device),
            processor_args=dict(arguments),
        )
        self._pipeline: Any = None

    def describe(self) -> ModelInfo:
        return self._info

    def draw(self, drawings: Iterable[Drawing]) -> Generator[Drawn | Failure, None, None]:
        import torch

        for drawing in drawings:
            self._pipeline = self._pipeline or self._load()
            noise = torch.Generator().manual_seed(drawing.seed)
            try:
                output = self._pipeline(prompt=drawing.prompt, generator=noise, **self._info.processor_args)
            except (ValueError, TypeError) as error:
                raise InputError(f"{self._info.name} refuses these generator arguments: {brief(error)}") from error
            withheld = any(getattr(output, "nsfw_content_detected", None) or ())
            yield Drawn(drawing.id, None if withheld else Photo.from_pixels(output.images[0]))

    def _load(self) -> Any:
        import diffusers
        import torch

        from humanscope.models.checkpoint import loading

        info = self._info
        diffusers.utils.logging.set_verbosity_error()
        diffusers.utils.logging.disable_progress_bar()
        with loading(info.name):
            pipeline = diffusers.DiffusionPipeline.from_pretrained(
                info.name,
                revision=None if info.is_folder else info.revision,
                dtype=getattr(torch, info.dtype or "float32"),
                use_safetensors=True,
            )
        known = [name for name in inspect.signature(pipeline.__call__).parameters if name != "kwargs"]
        if "prompt" not in known:
            raise InputError(f"{info.name} takes no prompt, so it is not a text-to-image pipeline.")
        if unknown := [name for name in info.processor_args if name not in known]:
            raise InputError(unknown_name("generator argument", unknown[0], known))
        pipeline.set_progress_bar_config(disable=True)
        return pipeline.to(info.device)
