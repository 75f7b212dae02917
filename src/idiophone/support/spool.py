"""Arrays that are needed again, kept in a file instead of in memory."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Hashable
from contextlib import suppress

import numpy as np

MOST_BYTES = 1 << 30


class Spool:
    """A nameless temporary file that threads can share. It takes arrays while there is room."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.room = min(MOST_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        self.places: dict[Hashable, tuple[int, tuple[int, ...], np.dtype]] = {}
        self.used, self.lock = 0, threading.Lock()

    def keep(self, key: Hashable, array: np.ndarray) -> None:
        with self.lock:
            place, self.used = self.used, self.used + array.nbytes
        with suppress(OSError):  # others may fill the disk
            fits = place + array.nbytes <= self.room
            if fits and os.pwrite(self.file.fileno(), array.ravel().data, place) == array.nbytes:
                self.places[key] = place, array.shape, array.dtype

    def get(self, key: Hashable) -> np.ndarray | None:
        if key not in self.places:
            return None
        place, shape, dtype = self.places[key]
        array = np.empty(shape, dtype)
        os.preadv(self.file.fileno(), [array.ravel().data], place)
        return array
