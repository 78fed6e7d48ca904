"""An ai-soccer brain's files, packed as a brain's arrays, so that its hash covers them and a workspace keeps them."""

import ast
import io
import json
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path

BUNDLE_MARK = b"ai-soccer\n"


def pack(module: str, kind: str, files: Mapping[str, bytes]) -> bytes:
    """Pack a class's module, name and files into a bundle.

    The same files always give the same bytes. Each file's path starts with the number of its import path.
    """
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    return BUNDLE_MARK + json.dumps([module, kind]).encode() + b"\n" + packed.getvalue()


def unpack(bundle: bytes) -> tuple[str, str, dict[Path, bytes]]:
    """A bundle's module, class name and files, less any file that is compressed or whose path leads outside."""
    _, heading, packed = bundle.split(b"\n", 2)
    module, kind = json.loads(heading)
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        # A bundle may come from someone else's workspace.
        safe = [each for each in archive.infolist() if each.compress_type == zipfile.ZIP_STORED]
        paths = {Path(each.filename): archive.read(each) for each in safe}
    files = {path: data for path, data in paths.items() if not path.is_absolute() and ".." not in path.parts}
    return module, kind, files


def class_with_bases(bundle: bytes) -> ast.Module:
    """The brain's class and those that it inherits from, which set it apart from the others in its files."""
    _, kind, files = unpack(bundle)
    with warnings.catch_warnings(action="ignore"):
        trees = [ast.parse(content) for path, content in files.items() if path.suffix == ".py"]
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    names = [kind]
    for name in names:  # which grows as it is read
        bases = {ast.unparse(base).rpartition(".")[2] for node in classes if node.name == name for base in node.bases}
        names += sorted(bases - {*names, "AbstractBrain"})
    return ast.Module([node for node in classes if node.name in names], [])
