"""What reading a recording showed."""

from typing import NamedTuple


class Facts(NamedTuple):
    fault: str = ""
    frames: int = 0
    fingerprint: str = ""
    sample_rate: int = 0
    narrowband: bool = False
