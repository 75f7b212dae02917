"""Decoding a file with FFmpeg, piece by piece, so that a sample is the same however it is reached.

There are three ways to a sample. Most formats can seek to it. AAC and Opus can too, but their
decoders never quite forget, so they are always started afresh at fixed times, also in a full read.
Any other long file is decoded once into a temporary file.
"""

import errno
import math
import os
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import av
import numpy as np

from idiophone.signal.headers import SLACK_BYTES, compare_size
from idiophone.support.errors import InputError

SAMPLE_RATES = range(8000, 384_001)
END_TOLERANCE_SECONDS = 0.1
PIECE_SAMPLES = 1 << 16
NEAR_SECONDS = 10  # a sample this far ahead is reached by reading on
RESTART_SECONDS = 16
LEAD_SECONDS = 1  # what a fresh decoder hears before its output is used
TEMPORARY_FILES = 4
AMR_PAUSE_BYTES = 6

# The formats that are opened at all, each with the codecs whose timestamps count samples in it.
# None of them refers to another file or to an address.
_PCM = ("pcm_",)
_FORMATS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("wav", "w64", "aiff", "au", "caf", "nistsphere"), _PCM),
    **dict.fromkeys(("matroska", "asf", "avi", "amr", "gsm", "ac3", "shn", "wv", "ape"), ()),
    "flac": ("flac",),
    "mp3": ("mp3",),
    "aac": ("aac",),
    "ogg": ("opus", "vorbis"),
    "mov": ("aac", "alac", "opus"),
}
_STATE_THEIR_LENGTH = ("aiff", "au", "nistsphere", "flac", "mov", "wv", "ape")
_OPTIONS = {
    "format_whitelist": ",".join(_FORMATS),
    "protocol_whitelist": "file",
    # Searching a WAV file for another codec would take ten times as long as reading it.
    "max_probe_packets": "1",
    "max_size": "8192",
}
_DECODER_OPTIONS = {
    "flac": {"err_detect": "crccheck+explode"},
    "libopus": {"request_sample_fmt": "flt"},
}
_OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
# FFmpeg reorders the channels of Vorbis and Opus as loudspeakers. This restores the file's order.
_STORED_ORDER = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}


class Piece(NamedTuple):
    first: int
    samples: np.ndarray  # channels by samples, in the decoder's number type

    @property
    def end(self) -> int:
        return self.first + self.samples.shape[1]


class AudioFile:
    """An open file. Its length is known only once its end has been decoded."""

    def __init__(self, path: str | Path) -> None:
        self.name = str(path)
        self._open()
        context = self._stream.codec_context
        self.channels: int = context.layout.nb_channels
        self.samplerate: int = context.sample_rate
        self.lossy: bool = not context.codec.lossless
        self.length: int | None = None
        self._format, self._codec = self._container.format.name.split(",")[0], context.name
        self._decoded_rate = self.samplerate
        self._tick = float(self._stream.time_base) * self.samplerate  # samples per timestamp
        self._reordered = self._codec == "vorbis"
        if self._codec == "opus" and len(head := context.extradata or b"") > 18:
            # Opus always decodes at 48 kHz. Its header has the rate of what was encoded.
            source_rate = int.from_bytes(head[12:16], "little") or 48000
            self.samplerate = next((r for r in _OPUS_RATES if r >= source_rate), 48000)
            self._reordered = head[18] == 1
        if not self.samplerate or not self.channels:  # FFmpeg went by the name alone
            raise InputError(
                f"{path} is empty, cut off or not audio. Copy it again, or convert it to WAV or FLAC."
            )
        if self.samplerate not in SAMPLE_RATES:
            raise InputError(
                f"{path} has a sample rate of {self.samplerate} Hz. Use recordings of 8 to 384 kHz."
            )
        self.stated_seconds = self._stated_seconds()
        self.likely_seconds: float = max(self._container.duration or 0, 0) / av.time_base
        self._stated_bytes = self.stated_seconds * (context.bit_rate or 0) / 8
        plain = self._codec.startswith(_PCM) or self._format == "mp3"
        if plain and self._stated_bytes > 1.01 * self._container.size + SLACK_BYTES:
            raise self._cut_off()
        self._seekable = self._counts_samples()
        self._origin: float | None = None  # the time of the first sample, in decoded samples
        self._first_gap = math.inf
        self._fault: InputError | None = None
        self._run: Iterator[Piece] = iter(())
        self._recent: deque[Piece] = deque(maxlen=3)

    def close(self) -> None:
        self._run = iter(())
        self._container.close()

    def pieces(self, first: int = 0) -> Iterator[Piece]:
        """Pieces to the end of the file, from one that starts at or before sample `first`."""
        if self._fault:
            raise self._fault.with_traceback(None)
        if self.length is not None and first >= self.length:
            return
        try:
            reach = first - NEAR_SECONDS * self.samplerate
            if not self._recent or first < self._recent[0].first or self._recent[-1].end < reach:
                self._recent.clear()
                self._run = self._start(first)
            yield from list(self._recent)
            for piece in self._run:
                self._recent.append(piece)
                if first > self._first_gap:
                    break
                yield piece
        except (av.FFmpegError, ValueError):
            self._fault = InputError(
                f"{self.name} is cut off or damaged, or changes its format halfway. Copy it again."
            )
            raise self._fault from None
        except OSError as error:
            self._fault = InputError(
                f"{self.name} could not be decoded ({error.strerror}). Check the room in TMPDIR."
            )
            raise self._fault from None
        except InputError as error:
            self._fault = error
            raise
        if first > self._first_gap:
            raise InputError(
                f"{self.name} has a jump in its timestamps, so `start` could mean two places. "
                "Convert it to WAV or FLAC."
            )

    def _open(self) -> None:
        if not Path(self.name).is_file():
            raise InputError(f"{self.name} cannot be read (there is no such file). Check the path.")
        if (size := compare_size(self.name)) == "shorter":
            raise self._cut_off()
        options = _OPTIONS | {"ignore_length": str(int(size == "longer"))}
        try:
            self._container: Any = av.open(
                f"file:{self.name}", container_options=options, metadata_errors="ignore"
            )
        except av.FFmpegError as error:
            cause = "is empty, cut off or not audio"
            if error.errno == errno.EINVAL:
                cause = "is a playlist, or else in no audio format that is read here"
            raise InputError(
                f"{self.name} {cause}. Copy it again, or convert it to WAV or FLAC."
            ) from None
        self._fresh = True
        tracks = [s for s in self._container.streams.audio if s.codec_context]
        if not tracks and self._container.format.name == "nistsphere":
            raise InputError(
                f"{self.name} is SPHERE in a coding that is not read here, such as mu-law with "
                "shorten. Convert it first: sph2pipe -f wav IN.sph OUT.wav"
            )
        if len(tracks) != 1:
            raise InputError(
                f"{self.name} holds {len(tracks) or 'no'} audio tracks that can be decoded. "
                "Save the one that you want as WAV or FLAC."
            )
        self._stream: Any = tracks[0]

    def _cut_off(self) -> InputError:
        return InputError(
            f"{self.name} is cut off: it is shorter than its header says. Copy it again."
        )

    def _stated_seconds(self) -> float:
        """The length in the header. It is 0 where there is none, and FFmpeg merely guesses."""
        stream, container = self._stream, self._container
        if self._format == "matroska":
            with suppress(KeyError, ValueError):
                hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
                return 3600 * hours + 60 * minutes + seconds
            return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
        # The length frame of an MP3 file also gives the encoder's delay.
        if self._format in _STATE_THEIR_LENGTH or (self._format == "mp3" and stream.start_time):
            return float((stream.duration or 0) * stream.time_base)
        return 0

    def _is_joined(self) -> bool:
        """Whether this is an MP3 file that goes on past its length frame's end. FFmpeg then
        replaces that length with a guess: the bytes of audio over the bit rate."""
        if self._format != "mp3":
            return False
        with closing(AudioFile(self.name)) as again:
            audio_bytes = again._container.size - next(again._container.demux(again._stream)).pos
        return abs(self._stated_bytes - audio_bytes) < 100

    def _counts_samples(self) -> bool:
        """Whether a timestamp says exactly which sample comes next."""
        if self._tick > 1.001 or not self._codec.startswith(_FORMATS.get(self._format, ())):
            return False
        if self._format == "mov":  # phones stamp their packets by a clock
            index = self._stream.index_entries
            last = len(index) - 1
            stamps = [index[n].timestamp for n in (0, 1, last // 2, last)] if last > 0 else []
            return bool(stamps) and all(
                stamp - stamps[0] == n * (stamps[1] - stamps[0])
                for n, stamp in zip((last // 2, last), stamps[2:], strict=True)
            )
        return self._format != "ogg" or self._stream.duration is not None

    def _start(self, first: int) -> Iterator[Piece]:
        if first > NEAR_SECONDS * self.samplerate:
            if not self._seekable:
                return self._replay(first)
            if self._origin is None:
                next(self._decode(), None)
            # A seek fails past the end. Only a full read then tells where the end is.
            with suppress(av.FFmpegError, OverflowError, StopIteration):
                run = self._decode(first)
                if (piece := next(run)).first <= first:
                    return chain([piece], run)
        return self._decode()

    def _replay(self, first: int) -> Iterator[Piece]:
        status = Path(self.name).stat()
        file, kind, self.length = _decoded(self.name, status.st_ino, status.st_ctime_ns)
        width = kind.itemsize * self.channels
        for place in range(first, self.length, PIECE_SAMPLES):
            data = os.pread(file.fileno(), PIECE_SAMPLES * width, place * width)
            yield Piece(place, np.frombuffer(data, kind).reshape(-1, self.channels).T)

    def _decode(self, first: int = 0) -> Iterator[Piece]:
        """Samples are counted. A timestamp is used only to start the count after a seek."""
        step = self._decoded_rate // self.samplerate
        position = None if first else 0
        for time, samples in self._gather(self._frames(first * step)):
            if position is None:
                position = round(time - (self._origin or 0))
            elif self._origin is None:
                self._origin = time
            drift = abs(time - (self._origin or 0) - position) / self._decoded_rate
            if drift and self._format == "flac":
                raise ValueError
            if self._seekable and drift > END_TOLERANCE_SECONDS / 2:
                self._first_gap = min(self._first_gap, position // step)
            if self._reordered and self.channels in _STORED_ORDER:
                samples = samples[_STORED_ORDER[self.channels]]
            # Opus holds nothing above half its source's rate, so it needs no filter, as in libopus.
            yield Piece(-(-position // step), samples[:, -position % step :: step])
            position += samples.shape[1]
        if position is not None:
            seconds = position / self._decoded_rate
            if not self._seekable and position:  # a clock may run ahead of the samples
                seconds = max(seconds, (time + samples.shape[1]) / self._decoded_rate)
            if seconds + END_TOLERANCE_SECONDS < self.stated_seconds and not self._is_joined():
                raise self._cut_off()
            self.length = -(-position // step)

    def _gather(self, frames: Iterator[Any]) -> Iterator[tuple[float, np.ndarray]]:
        """Frames joined, with the time of their first sample. Some of Vorbis's timestamps are
        off, so it is the median of what the frames say."""
        queue, times, count, tick = av.AudioFifo(), [], 0, self._tick
        for frame in chain(frames, [None]):
            if frame is not None:
                if frame.pts is not None:
                    times.append(frame.pts * tick - count)
                    frame.pts = None
                queue.write(frame)
                count += frame.samples
            if (frame is None or count >= PIECE_SAMPLES) and (joined := queue.read()):
                if (joined.rate, joined.layout.nb_channels) != (self._decoded_rate, self.channels):
                    raise ValueError
                samples = joined.to_ndarray()
                if not joined.format.is_planar:
                    samples = samples.reshape(-1, self.channels).T
                if self._format == "flac" and len(set(times)) > 1:
                    raise ValueError  # FFmpeg has skipped a damaged frame
                yield sorted(times)[len(times) // 2] if times else 0, samples
                times, count = [], 0

    def _frames(self, first: int) -> Iterator[Any]:
        """Decoded frames, from the start or from a little before the decoded sample `first`."""
        if not first and not self._fresh:
            self._container.close()
            self._open()
        self._fresh = False
        second = self._decoded_rate / self._tick
        lead, period = LEAD_SECONDS * second, math.inf
        if self._seekable and self._codec in ("aac", "opus"):
            period = RESTART_SECONDS * second
        decoder, restart = self._stream.codec_context, period
        if first:
            wanted = (first + (self._origin or 0)) / self._tick - second / 4
            decoder, restart = None, wanted if period == math.inf else wanted // period * period
            if restart <= 0:
                return
            self._container.seek(int(restart - 2 * lead), stream=self._stream)
        elif self._codec in ("flac", "opus"):
            decoder = self._decoder_after([])
        heard: list[Any] = []
        bad = 0
        for number, packet in enumerate(self._container.demux(self._stream)):
            if restart < math.inf and packet.pts is not None:
                end = packet.pts + (packet.duration or 0)
                if decoder is None and not number and packet.pts > restart - lead:
                    return
                if end > restart:
                    decoder, heard = self._decoder_after(heard), []
                    restart = (end // period + 1) * period
                elif end > restart - lead:
                    heard.append(packet)
            if decoder is not None:
                try:
                    yield from decoder.decode(packet)
                except av.FFmpegError:
                    # AMR codes a pause in frames that FFmpeg cannot decode, and joined MP3 files
                    # have tags between their frames.
                    bad += 1
                    pause = self._codec.startswith("amr") and packet.size <= AMR_PAUSE_BYTES
                    if not pause and not (self._codec.startswith("mp3") and bad < 4 + number / 100):
                        raise
                    yield self._silence(packet)

    def _decoder_after(self, packets: list[Any]) -> Any:
        """A fresh decoder that has heard these packets."""
        source, name = self._stream.codec_context, self._codec
        if name == "opus" and self.channels > 2:
            name = "libopus"  # FFmpeg's own decoder can shift such channels by 0.5 ms
        decoder: Any = av.CodecContext.create(name, "r")
        decoder.options = dict(_DECODER_OPTIONS.get(name, {}))
        decoder.extradata, decoder.layout = source.extradata, source.layout
        decoder.sample_rate = self._decoded_rate
        for packet in packets:
            with suppress(av.InvalidDataError):
                decoder.decode(packet)
        return decoder

    def _silence(self, packet: Any) -> Any:
        zeros = np.zeros((self.channels, max(round((packet.duration or 0) * self._tick), 1)), "f4")
        frame = av.AudioFrame.from_ndarray(zeros, "fltp", self._stream.layout)
        frame.sample_rate, frame.time_base = self._decoded_rate, self._stream.time_base
        return frame


@lru_cache(TEMPORARY_FILES)
def _decoded(path: str, *version: int) -> tuple[IO[bytes], np.dtype, int]:
    """All samples in a nameless file, with their type and number."""
    file, kind = TemporaryFile(), np.dtype("f4")  # noqa: SIM115
    with closing(AudioFile(path)) as sound:
        for piece in sound.pieces():
            file.write(piece.samples.T.tobytes())
            kind = piece.samples.dtype
        file.flush()
        return file, kind, sound.length or 0
