"""Frames in under a third of the bytes: rounded to fixed steps, and then packed without loss.

Every take's frames are rounded, in memory as in the cache, so both give the same scores.
"""

import zlib

import numpy as np

from idiophone.signal.layout import FINE, LPCC, MFCC, POWER, WIDTH, ZERO_CROSSINGS

# Powers of two, so that rounding again changes nothing. Each is as coarse as leaves the far-field
# benchmark's figures in place. A small change can give another phone, or start `gmm` elsewhere.
STEPS = np.ones(WIDTH, np.float32)
STEPS[MFCC], STEPS[ZERO_CROSSINGS], STEPS[LPCC], STEPS[FINE] = 2**-13, 2**-16, 2**-11, 2**-4
# c0 and the power move with the gain. They stay exact, so that no rounding depends on it.
LEVELS = [0, POWER]
WIDE = LPCC.start  # the columns before this one need 32 bits, and the others 16
MIDDLE = 0x8080  # once this is added, a small change of either sign touches only the low bytes


def rounded(frames: np.ndarray) -> np.ndarray:
    result = np.rint(frames / STEPS)
    result *= STEPS
    result[:, LEVELS] = frames[:, LEVELS]
    return result


def pack(frames: np.ndarray) -> bytes:
    """Each column's changes from frame to frame, in steps, with bytes of like weight together."""
    codes = np.rint(frames / STEPS).T.astype("<i4", order="C").view("<u4")
    codes[LEVELS] = frames.T[LEVELS].view(np.uint32)
    codes[:, 1:] = np.diff(codes)
    planes = (codes + MIDDLE).view(np.uint8).reshape(WIDTH, -1, 4).transpose(2, 0, 1)
    packer = zlib.compressobj(strategy=zlib.Z_RLE, memLevel=6)
    return packer.compress(planes[:2].tobytes() + planes[2:, :WIDE].tobytes()) + packer.flush()


def unpack(packed: bytes) -> np.ndarray:
    """The `rounded` frames."""
    planes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(2 * (WIDTH + WIDE), -1)
    first, second, third, fourth = np.split(planes, [WIDTH, 2 * WIDTH, 2 * WIDTH + WIDE])
    low, high = second.astype(np.uint16) << 8 | first, fourth.astype(np.uint32) << 8 | third
    wide = ((high << 16 | low[:WIDE]) - MIDDLE).cumsum(1, dtype=np.uint32)
    frames = np.empty((planes.shape[1], WIDTH), np.float32)
    frames[:, :WIDE] = wide.view(np.int32).T
    frames[:, WIDE:] = (low[WIDE:] - MIDDLE).cumsum(1, dtype=np.uint16).view(np.int16).T
    frames *= STEPS
    frames[:, LEVELS] = wide[LEVELS].view(np.float32).T
    return frames
