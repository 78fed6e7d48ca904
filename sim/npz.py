"""Writes arrays as the bytes of an `.npz` file."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def packed(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """An `.npz` with no dates in it, since a brain's identity is its hash. Unlike `np.savez`, it takes any name."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()
