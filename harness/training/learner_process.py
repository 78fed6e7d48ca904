"""A learner's own process, so that its CPU is billed to its line alone.

It is started as `python -m harness.training.learner_process DESCRIPTOR`.
"""

import io
import os
import pkgutil
import sys
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from brains.learners.protocol import Learner
from brains.learners.writing import packed


def serve(connection: Connection) -> None:
    """Build the learner that the first message describes, and then answer calls of its methods."""
    name, terms, seed, saved = connection.recv()
    learner: Learner = pkgutil.resolve_name(f"brains.learners.{name}")(terms, np.random.default_rng(seed))
    if saved:
        learner.state = dict(np.load(io.BytesIO(saved)))
    while True:
        request, *arguments = connection.recv()
        answer: Any = packed(learner.state) if request == "state" else getattr(learner, request)(*arguments)
        connection.send(answer)


if __name__ == "__main__":
    os.environ |= {"PJRT_NPROC": "1", "JAX_PLATFORMS": "cpu"}  # more threads finish sooner, and cost more
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        sys.exit()
