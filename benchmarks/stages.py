"""Each stage against a peer, on one core. Prints how many times faster idiophone is."""

from measure import arguments, cpu_seconds, show  # isort: skip (it limits the threads)

import logging
import warnings
from itertools import islice

import librosa
import numpy as np
from hmmlearn.hmm import GMMHMM
from sklearn.mixture import GaussianMixture

from idiophone.corpus.reader import read_corpus
from idiophone.models import plm
from idiophone.models.acoustic import AcousticModel
from idiophone.models.baum_welch import baum_welch, even_start
from idiophone.models.gaussians import Mixtures
from idiophone.models.mixture_training import kmeans_start, refine, variance_floor
from idiophone.models.plm_formats import as_nltk
from idiophone.models.scatter import Moments, unit
from idiophone.models.tokens import TokenScorer
from idiophone.recognisers.outside import SphinxRecogniser
from idiophone.recognisers.trained import DEFAULT_LANGUAGES, built_in
from idiophone.signal.audio import read_audio
from idiophone.signal.frontend import static_frames
from idiophone.signal.layout import LPCC
from idiophone.speech import Clip, join_and_cut
from idiophone.support.sampling import evenly
from idiophone.support.storage import Arrays
from idiophone.systems.backends import BACKENDS
from idiophone.systems.base import System
from idiophone.systems.gmm import Gmm
from idiophone.systems.phone_hmm import Spoken
from idiophone.systems.plm_score import PlmScore
from idiophone.systems.robust import Robust, Views

SPEAKERS, MANY_SPEAKERS = 30, 1000


def against_limit(stage: str, seconds: float, multiplications: float) -> None:
    square = np.ones((2048, 2048), np.float32)
    rate = 2048**3 / cpu_seconds(lambda: square @ square)
    detail = f"limit: {2 * rate / 1e9:.0f} GFLOPS"
    show(stage, "a bare float32 matrix product", seconds, multiplications / rate, detail)


def front_end(sounds: list[np.ndarray]) -> None:
    def mfcc() -> None:
        for y in sounds:
            librosa.feature.mfcc(y=y, sr=16000, n_mfcc=13, n_fft=400, hop_length=160, n_mels=32)

    def lpc() -> None:
        for y in sounds:
            librosa.lpc(librosa.util.frame(y, frame_length=400, hop_length=160, axis=0), order=13)

    ours, theirs = (
        cpu_seconds(lambda: sum(len(static_frames(y)) for y in sounds)),
        cpu_seconds(mfcc),
    )
    speed = f"{sum(map(len, sounds)) / 16000 / ours:,.0f}× real time"
    show("Front end", "librosa, MFCC and LPC", ours, theirs + cpu_seconds(lpc, 2), speed)
    show("Front end", "librosa, MFCC alone", ours, theirs)


def decoding(clips: list[Clip]) -> None:
    seconds, sphinx = sum(clip.length for clip in clips) / 100, SphinxRecogniser("sphinx")
    peer = cpu_seconds(lambda: [clip.phones(sphinx) for clip in clips[:4]], 2)
    peer *= seconds * 100 / sum(clip.length for clip in clips[:4])
    recognisers = [built_in(name) for name in DEFAULT_LANGUAGES]
    ours = max(cpu_seconds(lambda r=r: [clip.phones(r) for clip in clips]) for r in recognisers)
    show(
        "Decoding, slowest built-in recogniser",
        "pocketsphinx's phone loop",
        ours,
        peer,
        f"{seconds / ours:,.0f}× real time",
    )

    system = PlmScore(recognisers=["de"])
    models = [system.enrol({}, clips[i % 3 :: 3]) for i in range(SPEAKERS)]
    ours = cpu_seconds(lambda: system.score({}, models, clips)) / SPEAKERS
    show(
        "`plm-score`, one speaker's search",
        "pocketsphinx's phone loop",
        ours,
        peer,
        f"{seconds / ours:,.0f}× real time",
    )

    rng, shape = np.random.default_rng(0), (120, 128, 32)
    mixtures = Mixtures(
        np.full(shape[:2], 1 / 128), rng.normal(size=shape), rng.uniform(0.5, 2, shape)
    )
    large = AcousticModel(
        rng.normal(0, 0.15, (41, 32)).astype(np.float32), mixtures, np.full(120, 0.6)
    )
    ours = cpu_seconds(lambda: [large.decode(clip.features()) for clip in clips[:15]])
    frames = sum(len(clip.live()) for clip in clips[:15])
    against_limit("Decoding, 128 Gaussians a state", ours, frames * 120 * 128 * 65)


def trigrams(clips: list[Clip]) -> None:
    recogniser = built_in("de")
    strings, names = [clip.phones(recogniser)[:, 0] for clip in clips], recogniser.phones
    counts = [plm.count_trigrams(strings[i % 3 :: 3], len(names)) for i in range(SPEAKERS)]
    trials = list(islice((s for _ in range(1000) for s in strings), 2000))
    ours = cpu_seconds(lambda: plm.perplexities(trials, counts, len(names), "witten-bell"))
    ours /= SPEAKERS * sum(map(len, trials))
    model = as_nltk(counts[0], names, "witten-bell")
    grams = [tuple(names[p] for p in s[i : i + 3]) for s in strings for i in range(len(s) - 2)]
    theirs = cpu_seconds(lambda: model.perplexity(grams)) / len(grams)
    show(
        "PLM scoring, tables built too",
        "nltk's Witten-Bell",
        ours,
        theirs,
        f"{ours * 1e9:.1f} ns a trigram",
    )


def mixtures(clips: list[Clip]) -> None:
    x = np.concatenate([clip.frames()[:, LPCC] for clip in clips])
    peer, floor = (
        GaussianMixture(32, covariance_type="diag", max_iter=20, tol=0),
        variance_floor(x, 0.01),
    )

    def train() -> Mixtures:
        return refine(kmeans_start(x, 32, floor, np.random.default_rng(0)), x, floor, 20)

    show(
        "Training a mixture",
        "scikit-learn",
        cpu_seconds(train),
        cpu_seconds(lambda: peer.fit(x), 2),
    )
    joined = Mixtures.join([train()] * SPEAKERS)
    theirs = cpu_seconds(lambda: [peer.score_samples(x) for _ in range(SPEAKERS)], 2)
    show(
        "Scoring 30 mixtures",
        "scikit-learn",
        cpu_seconds(lambda: joined.log_likelihoods(x)),
        theirs,
    )


def phoneme_hmms(clips: list[Clip]) -> None:
    spoken = Spoken.of([clip.parts[0] for clip in clips], "wideband")
    names, counts = np.unique(spoken.names, return_counts=True)
    groups = [tokens for _, tokens in spoken.each(names[counts >= 40][::4])]
    floor, peers = variance_floor(spoken.tokens.values, 0.05), []

    def stock() -> None:
        for tokens in groups:
            peers.append(GMMHMM(3, 2, n_iter=5, tol=-np.inf, init_params="mcw", random_state=0))
            peers[-1].startprob_ = np.eye(3)[0]
            peers[-1].transmat_ = np.array([[0.6, 0.4, 0], [0, 0.6, 0.4], [0, 0, 1]])
            peers[-1].fit(tokens.values, np.diff(tokens.bounds))

    def train() -> list:
        return [baum_welch(even_start(tokens, 2, floor), tokens, floor, 5) for tokens in groups]

    show(
        "Training phoneme HMMs, 5 iterations",
        "hmmlearn's `GMMHMM`",
        cpu_seconds(train),
        cpu_seconds(stock, 1),
    )
    scorer, tokens = TokenScorer(train()[:1] * SPEAKERS), groups[0]
    peer = next(peer for peer in peers if np.isfinite(peer.covars_).all())
    theirs = cpu_seconds(lambda: peer.decode(tokens.values, np.diff(tokens.bounds)))
    show(
        "Scoring phonemes, per speaker",
        "`GMMHMM.decode`",
        cpu_seconds(lambda: scorer(tokens)) / SPEAKERS,
        theirs,
    )


def many_speakers(clips: list[Clip]) -> None:
    """Trials of 3 s from their frames, against the fewest multiplications that the equations need."""
    parts = [part for clip in clips for part in clip.parts]
    count = min(sum(clip.length for clip in clips) // 300, 256)
    trials = [Clip(own) for own in join_and_cut(parts, [300] * count)]
    speakers = {str(i): clips[i::4] for i in range(4)}

    def seconds(system: System, trials: list[Clip]) -> tuple[float, Arrays]:
        background, models = system.train(speakers)
        score = system.scorer(background, models * (MANY_SPEAKERS // len(models)))
        return cpu_seconds(lambda: score(trials)), background

    ours, _ = seconds(Gmm(), trials[:40])
    frames = sum(len(trial.live()) for trial in trials[:40])
    against_limit("`gmm`, 1,000 speakers", ours, MANY_SPEAKERS * frames * 32 * 27)

    ours, background = seconds(Robust(), trials)
    each = 0.0
    for model in Views(background).models.values():
        (c, d, r), guide = model.loadings.shape, model.means.shape[1]
        each += 300 * c * (2 * guide + 1 + d) + c * d * (d + 2 * r) + c * r**2 / 2 + r**3 / 6
        each += 2 * MANY_SPEAKERS * (c * d + c * r + r**2 / 2)  # m'F, U'Nm and a triangular solve
    against_limit("`robust`, 1,000 speakers", ours, len(trials) * each)


def back_ends(size: int = 256, count: int = 4096) -> None:
    rng = np.random.default_rng(0)
    vectors, lengths = unit(rng.standard_normal((count, size), np.float32)), np.full(count, 3.0)
    groups = ("all", "long", "near", "far", "copies")
    counts = {name: rng.integers(5, 50, MANY_SPEAKERS) for name in groups}
    means = {name: unit(rng.standard_normal((MANY_SPEAKERS, size))) for name in groups}
    moments = {name: Moments(counts[name], means[name], np.eye(size)) for name in groups}
    # The numbers in a speaker's model, and in the maps that every trial goes through.
    sizes = {"cosine": (1, 0), "plda": (2, 1), "matched": (3, 3)}
    for name, (own, maps) in sizes.items():
        backend = BACKENDS[name]
        score = backend.scorer(backend.learn(moments) if backend.learns else {}, counts, means)
        ours = cpu_seconds(lambda score=score: score(vectors, lengths))
        each = size * (own * MANY_SPEAKERS + maps * size)
        against_limit(f"The `{name}` back end, 1,000 speakers", ours, count * each)


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    recordings = evenly(read_corpus(arguments(__doc__).parse_args().corpus).recordings, 60)
    sounds = [read_audio(r.path, r.channel, r.start, r.end) for r in recordings]
    front_end(sounds)
    clips = [Clip.from_samples(samples) for samples in sounds]
    for benchmark in (decoding, trigrams, mixtures, phoneme_hmms, many_speakers):
        benchmark(clips)
    back_ends()


if __name__ == "__main__":
    main()
