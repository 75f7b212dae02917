"""Many small triangular systems, by scipy's LAPACK. Its own wrappers would hold Python's lock."""

from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address

from idiophone.support.jit import kernel


def _routine(library: str, name: str, arguments: int) -> Any:
    """A Fortran routine, which takes only pointers. Kernels that call it can still be cached."""
    add_symbol(f"idiophone_{name}", get_cython_function_address(f"scipy.linalg.{library}", name))
    return types.ExternalFunction(f"idiophone_{name}", types.void(*[types.voidptr] * arguments))


_potrf = _routine("cython_lapack", "spotrf", 5)
_trsv = _routine("cython_blas", "strsv", 8)
_trsm = _routine("cython_blas", "strsm", 11)
# Fortran's options: lower or left, plain, transposed. It sees each of our matrices transposed.
_L, _N, _T = (np.array([ord(letter)], np.uint8) for letter in "LNT")
_ONE, _UNIT = np.ones(1, np.int32), np.ones(1, np.float32)


@kernel
def solve(matrices: np.ndarray, vectors: np.ndarray) -> None:
    """In place, each P becomes its Cholesky root L, and each v becomes P⁻¹v.

    All arrays here are contiguous and float32.
    """
    size, status = np.full(1, vectors.shape[1], np.int32), np.zeros(1, np.int32)
    for i in range(len(vectors)):
        n, root, v = size.ctypes, matrices[i].ctypes, vectors[i].ctypes
        _potrf(_L.ctypes, n, root, n, status.ctypes)
        _trsv(_L.ctypes, _N.ctypes, _N.ctypes, n, root, n, v, _ONE.ctypes)
        _trsv(_L.ctypes, _T.ctypes, _N.ctypes, n, root, n, v, _ONE.ctypes)


@kernel
def inverse_forms(roots: np.ndarray, others: np.ndarray) -> np.ndarray:
    """With the roots that `solve` left, c'P⁻¹c for each of P's `others` c, which are used up."""
    count, many, rank = others.shape
    size, columns = np.full(1, rank, np.int32), np.full(1, many, np.int32)
    forms = np.empty((count, many), np.float32)
    for i in range(count):
        m, n, root, own = size.ctypes, columns.ctypes, roots[i].ctypes, others[i].ctypes
        _trsm(_L.ctypes, _L.ctypes, _N.ctypes, _N.ctypes, m, n, _UNIT.ctypes, root, m, own, m)
        for s in range(many):
            square = np.float32(0)
            for r in range(rank):
                square += others[i, s, r] * others[i, s, r]
            forms[i, s] = square
    return forms
