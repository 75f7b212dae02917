"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from idiophone.support.errors import InputError

# Kernels assume finite numbers, so this stands for the logarithm of zero.
LOG_ZERO = np.float32(-1e30)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function once per installation, with vectorised float arithmetic."""
    try:
        return numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function)
    except RuntimeError as error:  # librosa's kernels would fail too, so there is no going on
        raise InputError(
            "There is no folder that compiled code can be written to. Set XDG_CACHE_HOME to a "
            "folder that you, and only you, can write to."
        ) from error
