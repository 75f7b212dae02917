"""The microphones of a run, recorded and simulated."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from idiophone.corpus.folders import audio_files
from idiophone.corpus.reader import RESERVED_MICS
from idiophone.corpus.recording import Recording
from idiophone.planning.schema import Settings, Simulated
from idiophone.protocol.bands import choose_band
from idiophone.protocol.experiment import Mic
from idiophone.protocol.roles import OPEN, TRAIN
from idiophone.signal.audio import open_audio, read_stretch
from idiophone.signal.bandwidth import EXCERPT_SECONDS, bandwidth_hz
from idiophone.support.errors import InputError, suggestion
from idiophone.support.hashing import digest, file_digest
from idiophone.support.text import natural
from idiophone.support.validation import Locator

FOOT_M = 0.3048
# The recorded microphone stands for the headset, dis0. Name: distance in m, SNR in dB.
STUDIES = {
    "disL": (0.2, 34),
    "dis1": (1 * FOOT_M, 31),
    "dis2": (2 * FOOT_M, 27),
    "dis4": (4 * FOOT_M, 24),
    "dis5": (5 * FOOT_M, 23),
    "dis6": (6 * FOOT_M, 22),
    "dis8": (8 * FOOT_M, 21),
}
COLOURS = ("white", "pink", "brown")
DEFAULT_SNR_DB = 20.0


def default_mic(settings: Settings) -> str:
    """The name of the microphone of a corpus that names none."""
    return "dis0" if any(entry.preset for entry in settings.simulate) else "close"


def plan_mics(
    settings: Settings,
    recordings: Sequence[Recording],
    roles: Mapping[str, str],
    locate: Locator,
    notes: list[str],
) -> tuple[dict[str, Mic], dict[str, dict[str, Any]]]:
    """All microphones, nearest first, and how each simulated one is made."""
    by_mic: dict[str, list[Recording]] = {}
    for recording in recordings:
        by_mic.setdefault(recording.mic, []).append(recording)
    recorded, mics, simulations = sorted(by_mic, key=natural), {}, {}
    for name in recorded:
        band: str = settings.band
        if band == "auto":
            training = [r for r in by_mic[name] if roles[r.key] in (TRAIN, OPEN)]
            band, note = choose_band(training or by_mic[name], _bandwidth)
            notes += [note] * bool(note)
        mics[name] = Mic(name, name, band)
    for entry in _expand_presets(settings.simulate):
        if not entry.name or entry.name in mics or entry.name.lower() in RESERVED_MICS:
            raise InputError(
                f"Config (simulate): give each microphone its own `name`; '{entry.name}' is not free."
            )
        if entry.source is None and len(recorded) > 1:
            raise InputError(
                f"Config (simulate): give '{entry.name}' a `source`: one of {', '.join(recorded)}."
            )
        (source,) = known_mics("simulate, source", [entry.source or recorded[0]], recorded)
        band = "narrowband" if entry.telephone else mics[source].band
        simulations[entry.name] = _simulation(entry, settings.seed, locate)
        mics[entry.name] = Mic(entry.name, source, band, entry.distance_m)
    for name in known_mics("distances_m", settings.distances_m, list(mics)):
        mics[name].distance_m = settings.distances_m[name]

    def nearness(mic: Mic) -> float:
        if mic.distance_m is not None:
            return mic.distance_m
        return 0.0 if not mic.simulated and len(recorded) == 1 else float("inf")

    return {mic.name: mic for mic in sorted(mics.values(), key=nearness)}, simulations


def known_mics(key: str, names: Iterable[str], known: Sequence[str]) -> list[str]:
    for name in names:
        if name not in known:
            raise InputError(
                f"Config ({key}): '{name}' is no microphone here. {suggestion(name, known)}"
            )
    return list(dict.fromkeys(names))


def _expand_presets(entries: Sequence[Simulated]) -> list[Simulated]:
    expanded = []
    for entry in entries:
        if not entry.preset:
            expanded.append(entry)
            continue
        if extra := entry.model_fields_set - {"preset", "source", "room", "noise"}:
            raise InputError(f"Config (simulate): a preset sets `{min(extra)}` itself. Remove it.")
        for name, (distance, snr) in STUDIES.items():
            fixed = {"name": name, "distance_m": round(distance, 2), "snr_db": snr}
            expanded.append(entry.model_copy(update=fixed))
    return expanded


def _simulation(entry: Simulated, seed: int, locate: Locator) -> dict[str, Any]:
    where = f"simulate, {entry.name}"
    if "room" in entry.model_fields_set and (entry.response or not entry.distance_m):
        raise InputError(f"Config ({where}): `room` goes with `distance_m` and without `response`.")
    noise = entry.noise or ("pink" if entry.snr_db is not None else None)
    if not (entry.response or entry.distance_m or noise or entry.telephone):
        raise InputError(
            f"Config ({where}): give `distance_m`, `response`, `noise` or `telephone`."
        )
    files = []
    if noise and noise.lower() not in COLOURS:
        place, noise = Path(locate.input(f"{where}, noise", noise)), None
        files = [str(place / n) for n in audio_files(place)] if place.is_dir() else [str(place)]
        if not files:
            raise InputError(f"Config ({where}): {place} holds no audio files. Name other noise.")
    response = entry.response and locate.input(f"{where}, response", entry.response)
    return {
        "name": entry.name,
        "seed": seed,
        "distance_m": None if response else entry.distance_m,
        "room": entry.room.model_dump(mode="json"),
        "response": response,
        "noise": noise and noise.lower(),
        "noise_files": files,
        "snr_db": DEFAULT_SNR_DB if entry.snr_db is None else entry.snr_db,
        "telephone": entry.telephone,
        "files": digest([file_digest(path) for path in [response, *files] if path]),
    }


def _bandwidth(r: Recording) -> float | None:
    """Of an excerpt from the middle of a recording. The check reports bad files."""
    with suppress(InputError), open_audio(r.path) as sound:
        spare = (r.end or sound.stated_seconds) - r.start - EXCERPT_SECONDS
        start = r.start + max(spare, 0) / 2
        return bandwidth_hz(
            read_stretch(sound, r.channel, start, r.end, EXCERPT_SECONDS), sound.samplerate
        )
    return None
