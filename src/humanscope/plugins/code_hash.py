"""Hashes a user's function, so that the results of an earlier version are never taken for its own."""

import ast
import dis
import os
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path, PurePath
from re import Pattern
from types import CodeType, FunctionType, MethodType, ModuleType

from humanscope.storage.files import digest

_CONSTANTS = (str, bytes, int, float, complex, type(None), Enum, PurePath)
_LIBRARY_FOLDERS = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), f"{Path(__file__).parents[1]}{os.sep}")
_REBINDINGS = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
_MAX_DEPTH, _MAX_ENTRIES = 12, 1000


@dataclass(frozen=True)
class CodeHash:
    code: str
    """Of the function, the user's own functions that it calls, and the constants that they use."""
    data: str
    """Of the lists and dictionaries that they use, which may be settings or may be a log."""


def code_hash(function: object) -> CodeHash:
    walk = _Walk()
    walk.visit(function, walk.code, 0)
    return CodeHash(digest(walk.code)[:16], digest(walk.data)[:16])


def is_users_file(file: str | None) -> bool:
    return bool(file) and not str(file).startswith((*_LIBRARY_FOLDERS, "<frozen"))


class _Walk:
    def __init__(self) -> None:
        self.code: list[str] = []
        self.data: list[str] = []
        self._seen: dict[int, object] = {}

    def visit(self, value: object, parts: list[str], depth: int) -> None:
        if isinstance(value, Pattern):
            value = (value.pattern, value.flags)
        if isinstance(value, _CONSTANTS):
            parts.append(repr(value))
        elif isinstance(value, tuple | frozenset):
            for entry in value if isinstance(value, tuple) else sorted(value, key=repr):
                self.visit(entry, parts, depth + 1)
        elif depth <= _MAX_DEPTH and id(value) not in self._seen:
            self._seen[id(value)] = value
            self._visit_object(value, parts, depth + 1)

    def _visit_object(self, value: object, parts: list[str], depth: int) -> None:
        if isinstance(value, list | set | dict):
            entries = (
                value.items() if isinstance(value, dict) else frozenset(value) if isinstance(value, set) else value
            )
            self.visit(entries if isinstance(entries, frozenset) else tuple(entries)[:_MAX_ENTRIES], self.data, depth)
        elif isinstance(value, partial):
            self.visit((value.func, value.args, tuple(value.keywords.items())), parts, depth)
        elif isinstance(value, MethodType):
            self.visit((value.__func__, value.__self__), parts, depth)
        elif isinstance(value, FunctionType):
            self._visit_function(value, parts, depth)
        elif isinstance(value, CodeType):
            self.visit((value.co_code, value.co_names, value.co_consts), parts, depth)
        elif not isinstance(value, ModuleType):
            self._visit_instance(value, parts, depth)

    def _visit_function(self, function: FunctionType, parts: list[str], depth: int) -> None:
        # A library is known by its name, unless it is the function that was given.
        if depth > 1 and not is_users_file(function.__code__.co_filename):
            self.visit((function.__qualname__, getattr(function, "__wrapped__", None)), parts, depth)
            return
        defaults = (function.__defaults__, tuple((function.__kwdefaults__ or {}).items()))
        self.visit((function.__code__, defaults), parts, depth)
        names, rebound = _names(function.__code__), _names(function.__code__, _REBINDINGS)
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        parts.extend(_assignments(function.__code__.co_filename, set(used)))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                used[name] = cell.cell_contents
        for name, value in used.items():
            if isinstance(value, ModuleType) and is_users_file(getattr(value, "__file__", None)):
                value = tuple(vars(value)[attribute] for attribute in names if attribute in vars(value))
            # A counter that the function itself updates is no setting.
            if name not in rebound:
                self.visit(value, parts, depth)

    def _visit_instance(self, value: object, parts: list[str], depth: int) -> None:
        kind = value if isinstance(value, type) else type(value)
        members = {name: getattr(m, "__func__", m) for base in kind.__mro__[-2::-1] for name, m in vars(base).items()}
        methods = {
            name: member
            for name, member in members.items()
            if isinstance(member, FunctionType) and is_users_file(member.__code__.co_filename)
            if not member.__code__.co_filename.startswith("<string>") or not name.startswith("__") or name == "__call__"
        }
        state: Mapping[str, object] = getattr(value, "__dict__", {}) if value is not kind else {}
        self.visit((kind.__qualname__, state.get("__wrapped__"), *methods.values()), parts, depth)
        rebound = {n for name, m in methods.items() if name != "__init__" for n in _names(m.__code__, _REBINDINGS)}
        settings = {name: m for name, m in members.items() if methods and isinstance(m, _CONSTANTS)} | dict(state)
        for name, setting in settings.items():
            if name in rebound or name.startswith("__"):
                continue
            if methods:
                self.visit(setting, parts, depth)
            elif isinstance(setting, _CONSTANTS) and not name.startswith("_"):
                self.visit(setting, self.data, depth)


def _names(code: CodeType, operations: tuple[str, ...] | None = None) -> list[str]:
    """The global and attribute names in the code and in the functions inside it, or those under some operations."""
    names = list(code.co_names)
    if operations:
        names = [step.argval for step in dis.get_instructions(code) if step.opname in operations]
    return names + [
        name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner, operations)
    ]


def _assignments(file: str, names: set[str]) -> Iterator[str]:
    """The file's top-level statements that give these names their values, such as `client = Client("small")`."""
    try:
        statements = ast.parse(Path(file).read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return
    for statement in reversed(statements):
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if any(names & _identifiers(target) for target in targets):
                names |= _identifiers(statement)
                yield ast.dump(statement)


def _identifiers(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
