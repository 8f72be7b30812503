"""The registry of tasks, metrics, rubrics, judges and back ends. Built-in ones and plug-ins enter it the same way."""

import pkgutil
import re
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from types import ModuleType
from typing import Generic, Protocol, TypeVar

from humanscope.errors import InputError, brief, unknown_name

ENTRY_POINT_GROUP = "humanscope"
_NAME = re.compile(r"[a-z][a-z0-9_]{0,60}")


class Named(Protocol):
    @property
    def name(self) -> str: ...


Declaration = TypeVar("Declaration", bound=Named)
_registries: "list[Registry[Named]]" = []


class Registry(Generic[Declaration]):
    """The declarations of one kind, by name. The built-in ones are declared on first use."""

    def __init__(self, kind: str, declared_as: type[Declaration], declare_built_in: Callable[[], None]) -> None:
        self.kind, self.declared_as = kind, declared_as
        self._declare_built_in = declare_built_in
        self._built_in: dict[str, Declaration] = {}
        self._plugged_in: dict[str, Declaration] = {}
        self._loading = self._loaded = False
        _registries.append(self)  # type: ignore[arg-type]

    def add(self, declaration: Declaration) -> None:
        """A plug-in may replace its own earlier declaration, as a notebook cell that runs twice does."""
        if self._loading:
            self._built_in[declaration.name] = declaration
        elif declaration.name in self.built_in():
            raise InputError(f"{declaration.name!r} is a built-in {self.kind}. Give yours another name.")
        else:
            self._plugged_in[declaration.name] = declaration

    def built_in(self) -> dict[str, Declaration]:
        """Loads no plug-in, so reading a stored run can rely on it."""
        if not self._loaded:
            self._loading = self._loaded = True
            try:
                self._declare_built_in()
            finally:
                self._loading = False
        return self._built_in

    def all(self) -> dict[str, Declaration]:
        built_in = self.built_in()
        _load_entry_points()
        return built_in | self._plugged_in

    def __getitem__(self, name: str) -> Declaration:
        if (declaration := self.built_in().get(name) or self.all().get(name)) is None:
            raise InputError(f"{unknown_name(self.kind, name, self.all())} A {self.kind} of your own needs --plugin.")
        return declaration


def register(declaration: Declaration) -> Declaration:
    """Makes a task, metric, rubric, judge or back end known by its name, for the rest of this process.

    Args:
        declaration: A `Task`, `Metric`, `Rubric`, `Judge` or `Backend`.

    Returns:
        The declaration, unchanged.
    """
    for registry in _registries:
        if isinstance(declaration, registry.declared_as):
            registry.add(declaration)
            return declaration
    raise InputError(f"cannot register {brief(repr(declaration), 80)}: give a Task, Metric, Rubric, Judge or Backend.")


def check_name(kind: str, name: str) -> None:
    """Names become folders, columns and parts of policy rules, so they are kept simple."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a {kind}. Use lower-case letters, digits and _, and begin with a letter."
        )


def import_all(package: str) -> None:
    """Imports every module of a package, each of which registers what it declares."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")


@cache
def _load_entry_points() -> None:
    """An entry point names a module that registers on import, a declaration, or a function that registers."""
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            target = entry_point.load()
            if any(isinstance(target, registry.declared_as) for registry in _registries):
                register(target)
            elif not isinstance(target, ModuleType):
                target()
        except Exception as error:  # noqa: BLE001 - one broken package must not stop audits that do not use it
            problem = f"{type(error).__name__}: {brief(error)}"
            warnings.warn(f"The humanscope plug-in {entry_point.value} failed to load: {problem}", stacklevel=1)
