"""Copies out of a checkout what one ai-soccer brain needs, and no more. None of it is run here."""

import ast
import importlib.metadata
import importlib.util
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from harness import shipped
from harness.arenas.brain import BASE_PACKAGES, MAX_ARRAY_BYTES, MAX_SOURCE_BYTES, PROJECT_PACKAGES, Brain
from harness.arenas.bundle import pack
from harness.errors import BadInput, suggestion
from harness.files import read_bytes
from harness.matches.match import Grants, Player

PACKAGE = "aisoccer"
CODE_SUFFIXES = (".py", ".pyc", ".so")
MAX_FILES = 2000


def read_aisoccer_brain(name: str, file: Path, kind: str, import_paths: Sequence[Path]) -> Player:
    """Read an ai-soccer class and the files that it needs, as a player."""
    file = file.absolute()
    for path in import_paths:
        if not path.is_dir():
            raise BadInput(f"--import-path: there is no folder {path}.")
    walk = _Walk(_roots(file, [path.absolute() for path in import_paths]))
    module = walk.module_of(file)
    _require_class(walk.parse(file), file, kind)
    walk.follow(module)
    if PACKAGE in walk.missing:
        raise BadInput(f"{file} needs the `{PACKAGE}` package. Pass --import-path with the folder that holds it.")
    files, size = {}, 0
    for path, root in (walk.modules | walk.data()).items():
        files[f"{walk.roots.index(root)}/{path.relative_to(root).as_posix()}"] = path
        size += path.stat().st_size
        if len(files) > MAX_FILES or size > MAX_ARRAY_BYTES:
            limit = f"{MAX_FILES:,} files or {MAX_ARRAY_BYTES:,} bytes"
            raise BadInput(
                f"{file} and the files that it may need come to over {limit}. The last was {path}, whose name or "
                "folder is in a string in the code. Move what the brain does not need out of the checkout."
            )
    return Player(
        name,
        Brain(
            importlib.util.decode_source(read_bytes(file, MAX_SOURCE_BYTES)),
            pack(module, kind, {place: read_bytes(path, MAX_ARRAY_BYTES) for place, path in files.items()}),
        ),
        Grants(packages=_libraries(walk.missing)),
    )


def _roots(file: Path, given: list[Path]) -> list[Path]:
    """The import paths, then those that Python would have used for the file, then the package if it is installed."""
    own = next(folder for folder in file.parents if not (folder / "__init__.py").is_file())
    checkouts = [folder for folder in file.parents if (folder / PACKAGE / "abstractbrain.py").is_file()][:1]
    spec = importlib.util.find_spec(PACKAGE)
    installed = [Path(each).parent for each in (spec and spec.submodule_search_locations) or ()]
    return list(dict.fromkeys(Path(os.path.normpath(each)) for each in (*given, *checkouts, own, *installed)))


def _require_class(tree: ast.Module, file: Path, kind: str) -> None:
    classes = [node.name for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    others = {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    others |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    if kind not in classes and kind not in others and not (kind.isidentifier() and "*" in others):
        raise BadInput(f"{file} has no class `{kind}`. {suggestion(kind, classes) if classes else ''}".strip())


class _Walk:
    """A walk that follows imports from module to module, by reading them."""

    def __init__(self, roots: list[Path]) -> None:
        self.roots = roots
        self.modules: dict[Path, Path] = {}  # each file, with its root
        self.missing: set[str] = set()  # top-level names that are in no root
        self._words: set[str] = set()  # every part of every string in them

    def module_of(self, file: Path) -> str:
        file = Path(os.path.normpath(file))
        for root in self.roots:
            parts = file.with_suffix("").relative_to(root).parts if file.is_relative_to(root) else ()
            if parts and not any("." in part for part in parts) and self._locate(parts) == (file, root):
                return ".".join(parts)
        raise BadInput(f"{file} cannot be imported: its name has a dot, or another file on the import path has it too.")

    def parse(self, file: Path) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(read_bytes(file, MAX_SOURCE_BYTES))
        except SyntaxError as error:
            raise BadInput(f"{file}: line {error.lineno or 1}: {error.msg}.") from error
        except (RecursionError, MemoryError) as error:
            raise BadInput(f"{file}: the code is nested too deeply to parse.") from error

    def follow(self, entry: str) -> None:
        pending, seen = [tuple(entry.split("."))], set()
        while pending:
            parts = pending.pop()
            if not parts or parts in seen:
                continue
            seen.add(parts)
            pending.append(parts[:-1])
            if found := self._locate(parts):
                self.modules[found[0]] = found[1]
                pending += self._wanted(self.parse(found[0]), parts if found[0].stem == "__init__" else parts[:-1])
            elif (
                len(parts) == 1
                and parts[0] not in sys.stdlib_module_names
                and not any((root / parts[0]).is_dir() for root in self.roots)
            ):
                self.missing.add(parts[0])

    def data(self) -> dict[Path, Path]:
        """Data files that share a module's name, or whose own name or folder's is in one of the modules' strings."""
        stems, found = {path.with_suffix("") for path in self.modules}, {}
        places = {
            folder: root
            for path, root in self.modules.items()
            for folder in path.parents
            if folder.is_relative_to(root)
        }
        for folder, root in places.items():
            for path in self._data_in(folder, stems, everything=False):
                found[path] = root
        return found

    def _data_in(self, folder: Path, stems: set[Path], everything: bool) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path.name.startswith((".", "__pycache__")) or _is_ours(path):
                continue
            if path.is_dir():
                if (everything or path.name in self._words) and not path.is_symlink():
                    yield from self._data_in(path, stems, everything=True)
            elif (
                path.is_file()
                and path.suffix not in CODE_SUFFIXES
                and (everything or self._is_named(path) or path.with_suffix("") in stems)
            ):
                yield path

    def _is_named(self, path: Path) -> bool:
        """Whether a string in the code names this file, perhaps in pieces, as in f"ppo_{number}.npz"."""
        pieces = (word for word in self._words if len(word) > 2 and path.name.startswith(word))
        return path.name in self._words or (path.suffix in self._words and any(pieces))

    def _locate(self, parts: Sequence[str]) -> tuple[Path, Path] | None:
        for root in self.roots:
            for file in (root.joinpath(*parts, "__init__.py"), root.joinpath(*parts[:-1], f"{parts[-1]}.py")):
                if file.is_file() and not _is_ours(file):
                    return file, root
        return None

    def _wanted(self, tree: ast.Module, package: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        keys = {id(key) for node in ast.walk(tree) for key in _keys(node)}
        for node in ast.walk(tree):
            match node:
                case ast.Import(names):
                    yield from (tuple(alias.name.split(".")) for alias in names)
                case ast.ImportFrom(module, names, level):
                    base = (
                        *(package[: len(package) - level + 1] if level else ()),
                        *filter(None, (module or "").split(".")),
                    )
                    yield from ((*base, alias.name) for alias in names)
                case ast.Call(
                    ast.Name("import_module") | ast.Attribute(_, "import_module"), [ast.Constant(str(name)), *_]
                ):
                    yield tuple(name.strip(".").split("."))
                case ast.Constant(str(text)) if len(text) < 256 and id(node) not in keys:
                    self._words.update(re.split(r"[/\\]|[*%]\w?|\{.*?\}", text))


def _keys(node: ast.AST) -> Sequence[ast.AST | None]:
    """The dictionary keys in a node, which name no file."""
    return node.keys if isinstance(node, ast.Dict) else [node.slice] if isinstance(node, ast.Subscript) else []


def _is_ours(path: Path) -> bool:
    """Whether a path is one of the harness's own.

    Those hold sealed brains, and an import path may well be its checkout.
    """
    real = path.resolve()
    is_users_output = real.is_relative_to(shipped.BRAINS) and real.parent == shipped.BRAINS and real.stem != "__init__"
    return not is_users_output and any(real.is_relative_to(shipped.ROOT / name) for name in PROJECT_PACKAGES)


def _libraries(names: Iterable[str]) -> tuple[str, ...]:
    """The installed packages among these, with all that they depend on."""
    wanted = {
        name for name in names if name not in (*BASE_PACKAGES, *PROJECT_PACKAGES) and importlib.util.find_spec(name)
    }
    if not wanted:
        return ()
    owners = {
        name: {_plain(each) for each in found} for name, found in importlib.metadata.packages_distributions().items()
    }
    needed = [owner for name in wanted for owner in owners.get(name, ())]
    installed = set().union(*owners.values())
    for owner in needed:  # which grows as it is read
        required = (_plain(each) for each in importlib.metadata.requires(owner) or () if "extra ==" not in each)
        needed += [each for each in dict.fromkeys(required) if each in installed and each not in needed]
    wanted |= {name for name, found in owners.items() if name.isidentifier() and not found.isdisjoint(needed)}
    return tuple(sorted(wanted - {*BASE_PACKAGES, *PROJECT_PACKAGES, "__pycache__"}))


def _plain(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
