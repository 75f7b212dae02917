"""Writing the static frames of one microphone's recordings."""

from collections.abc import Iterator, Mapping, Sequence

from idiophone.cache.speech import Room
from idiophone.corpus.reading import read_each
from idiophone.corpus.recording import Recording
from idiophone.protocol.facts import Facts
from idiophone.signal.audio import resample
from idiophone.signal.frontend import static_frames
from idiophone.signal.packing import pack
from idiophone.support.errors import InputError
from idiophone.support.storage import save_arrays


def save_frames(
    file: str,
    recordings: Sequence[Recording],
    facts: Mapping[str, Mapping[str, Facts]],
    mic: str,
    band: str,
    room: Room | None,
) -> None:
    """One member a recording, named by its place in the header's list of where the audio lies."""
    sound = [r for r in recordings if not facts[r.mic][r.key].fault]
    places = {r.key: place for place, r in enumerate(sound)}

    def members() -> Iterator[tuple[str, bytes]]:
        for r, read in read_each(sound):
            if isinstance(read, InputError):
                raise read
            samples = resample(*read)
            frames = static_frames(room.hear(r.key, samples) if room else samples, band)
            if len(frames) < facts[r.mic][r.key].frames:
                raise InputError(f"{r.path} changed during the run. Run the same command again.")
            yield str(places[r.key]), pack(frames)

    audio = [(r.key, r.path, r.channel, r.start, r.end) for r in sound]
    save_arrays(file, members(), {"mic": mic, "band": band, "audio": audio})
