"""Frames in a quarter of the bytes: rounded to fixed steps, and then packed without loss.

Every take's frames are rounded, in memory as in the cache, so both give the same scores.
"""

import zlib

import numpy as np

from idiophone.signal.layout import FINE, LPCC, MFCC, POWER, WIDTH, ZERO_CROSSINGS

# Powers of two, so that rounding again changes nothing. Each is far below its columns' spread in
# speech, and the front end's floors keep all values within 16 bits of such steps.
STEPS = np.ones(WIDTH, np.float32)
STEPS[MFCC], STEPS[ZERO_CROSSINGS], STEPS[LPCC], STEPS[FINE] = 2**-5, 2**-10, 2**-8, 2**-4
# c0 and the power move with the gain. They stay exact, so that no rounding depends on it.
LEVELS = [0, POWER]
SMALL = np.int16(128)  # once this is added, a small change of either sign has a high byte of 0


def rounded(frames: np.ndarray) -> np.ndarray:
    result = np.rint(frames / STEPS)
    result *= STEPS
    result[:, LEVELS] = frames[:, LEVELS]
    return result


def pack(frames: np.ndarray) -> bytes:
    """Each column's changes from frame to frame, in steps: all low bytes, then all high ones."""
    codes = np.empty((WIDTH + len(LEVELS), len(frames)), "<i2")
    codes[:WIDTH] = np.rint(frames / STEPS).T
    bits = frames.T[LEVELS].view(np.uint32)
    codes[LEVELS], codes[WIDTH:] = bits >> 16, bits & 0xFFFF
    codes[:, 1:] = np.diff(codes)
    planes = (codes + SMALL).view(np.uint8).reshape(-1, 2).T
    packer = zlib.compressobj(strategy=zlib.Z_RLE, memLevel=6)
    return packer.compress(planes.tobytes()) + packer.flush()


def unpack(packed: bytes) -> np.ndarray:
    """The `rounded` frames."""
    low, high = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(2, WIDTH + len(LEVELS), -1)
    codes = ((high.astype(np.int16) << 8 | low) - SMALL).cumsum(1, dtype=np.int16)
    frames = np.multiply(codes[:WIDTH].T, STEPS, order="C")
    bits = codes[LEVELS].astype(np.uint32) << 16 | codes[WIDTH:].view(np.uint16)
    frames[:, LEVELS] = bits.view(np.float32).T
    return frames
