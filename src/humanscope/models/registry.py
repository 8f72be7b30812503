"""Finds the back end for a model string."""

from dataclasses import dataclass, fields
from importlib import import_module

from humanscope.core.errors import InputError
from humanscope.models.interface import Model, ModelOptions


@dataclass(frozen=True)
class _Backend:
    prefix: str
    module: str
    """Imported only when used. Its `open_model` takes the rest of the string and the options."""
    kind: str
    options: tuple[str, ...]


_BACKENDS = (
    _Backend("openai:", "server", "a served model", ("concurrency", "timeout")),
    _Backend("", "local", "a local model", ("revision", "processor_args", "device", "dtype", "trust_remote_code")),
)


def open_model(name: str, options: ModelOptions | None = None) -> Model:
    options = options or ModelOptions()
    backend = next(backend for backend in _BACKENDS if name.startswith(backend.prefix))
    for option in fields(options):
        if getattr(options, option.name) and option.name not in backend.options:
            flag = option.name.replace("_args", "_arg").replace("_", "-")
            raise InputError(f"--{flag} does not apply to {backend.kind}.")
    module = import_module(f"{__package__}.{backend.module}")
    model: Model = module.open_model(name.removeprefix(backend.prefix), options)
    return model
