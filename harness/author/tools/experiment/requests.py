"""What an experiment may ask of the harness. It comes from a sandbox, so all of it is checked."""

import math
from multiprocessing.connection import Connection
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter

from harness.arenas.brain import MAX_ARRAY_BYTES, MAX_SOURCE_BYTES
from harness.validation import Frozen

MAX_GAMES = 4096
NumberType = Literal[
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "float32", "float64"
]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
Shape = Annotated[tuple[Annotated[int, Field(ge=0, le=MAX_ARRAY_BYTES)], ...], Field(max_length=16)]
Arrays = dict[str, NDArray[Any]]


class _LabRequest(Frozen):
    arrays: dict[Name, tuple[NumberType, Shape]] = Field(max_length=256)


class PlayRequest(_LabRequest):
    kind: Literal["play"]
    opponent: str
    brain: str
    games: int = Field(ge=1, le=MAX_GAMES)
    ticks: int | None = Field(ge=1)
    params: dict[str, float]
    start: str
    record: bool
    seed: int


class SourceRequest(_LabRequest):
    kind: Literal["source"]
    name: str


class GamesRequest(_LabRequest):
    kind: Literal["games"]


class StoredGameRequest(_LabRequest):
    kind: Literal["stored_game"]
    number: int = Field(ge=0, lt=2**63)


class SaveArrays(_LabRequest):
    kind: Literal["save_arrays"]


class SaveStates(_LabRequest):
    kind: Literal["save_states"]
    name: Name


class Finish(_LabRequest):
    """A script's last request, which reports how it ended."""

    kind: Literal["finish"]
    failure: str
    attempts: list[str] = Field(max_length=10)


LabRequest = PlayRequest | SourceRequest | GamesRequest | StoredGameRequest | SaveArrays | SaveStates | Finish
LAB_REQUEST: TypeAdapter[LabRequest] = TypeAdapter(Annotated[LabRequest, Field(discriminator="kind")])


def receive(experiment: Connection) -> tuple[LabRequest, Arrays]:
    """Read one request and its arrays.

    Raises ValueError for a request that makes no sense, and OSError or EOFError for a broken one.
    """
    header, numbers = experiment.recv_bytes(2 * MAX_SOURCE_BYTES), experiment.recv_bytes(MAX_ARRAY_BYTES)
    request, arrays, offset = LAB_REQUEST.validate_json(header), {}, 0
    for name, (dtype, shape) in request.arrays.items():
        arrays[name] = np.frombuffer(numbers, dtype, min(math.prod(shape), len(numbers) + 1), offset).reshape(shape)
        offset += arrays[name].nbytes
    return request, arrays
