"""Hashes and random streams that are the same on every machine and in any order of work."""

import hashlib
import json

import numpy as np


def digest(*values: object) -> str:
    """A short fingerprint of JSON-like values."""
    text = json.dumps(values, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def generator(*values: object) -> np.random.Generator:
    """A random stream that depends on these values alone."""
    return np.random.default_rng(int(digest(*values), 16))
