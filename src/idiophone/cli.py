"""The `idiophone` command. Each subcommand imports only what it uses."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from idiophone.support.errors import InputError

if TYPE_CHECKING:
    from idiophone.identify.identifier import Identifier


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["run"]:
        return _snakemake(arguments[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    options = _parser().parse_args(arguments)
    try:
        return options.action(options) or 0
    except InputError as error:
        print(f"idiophone: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("idiophone", description="Speaker-identification experiments.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow; takes Snakemake's arguments")

    init = commands.add_parser("init", help="write a commented config to start from")
    init.add_argument("file", nargs="?", default="config.yaml", type=Path)
    init.add_argument("--study", choices=["far-field", "phonetic", "voting", "librispeech"])
    init.set_defaults(action=_init)

    check = commands.add_parser("check", help="report a corpus's faults, or describe it")
    check.add_argument("corpus")
    check.add_argument("--configfile", type=Path, help="apply these settings")
    _add_reading_options(check)
    check.set_defaults(action=_check)

    train = commands.add_parser("train", help="train a phone recogniser on transcribed speech")
    train.add_argument("corpus")
    train.add_argument("--output", required=True, type=Path)
    train.add_argument("--held-out", metavar="CORPUS", help="other speakers, for the error rate")
    train.add_argument("--language", help="an espeak-ng language; by default the text is English")
    train.add_argument("--lexicon", help="a CMU, HTK or Kaldi lexicon")
    train.add_argument(
        "--gaussians", type=int, default=128, choices=range(1, 129), metavar="1..128"
    )
    train.add_argument("--dimensions", type=int, default=32, choices=range(1, 42), metavar="1..41")
    train.add_argument("--force", action="store_true", help="replace an existing output")
    train.set_defaults(action=_train)

    enrol = commands.add_parser("enrol", help="enrol a corpus's speakers into a model file")
    enrol.add_argument("corpus", nargs="?")
    enrol.add_argument("--output", required=True, type=Path, metavar="MODEL")
    enrol.add_argument("--system", metavar="ENTRY", help="an entry of `systems`; default: robust")
    enrol.add_argument("--configfile", type=Path, help="a config whose systems --system may name")
    existing = enrol.add_mutually_exclusive_group()
    existing.add_argument("--add", action="store_true", help="add the speakers to MODEL")
    existing.add_argument("--force", action="store_true", help="replace an existing MODEL")
    enrol.add_argument(
        "--remove", action="append", default=[], metavar="SPEAKER", help="from MODEL"
    )
    enrol.add_argument(
        "--band", choices=["wideband", "6khz", "5khz", "narrowband"], help="by default the corpus's"
    )
    _add_reading_options(enrol)
    _add_model_options(enrol)
    enrol.set_defaults(action=_enrol)

    identify = commands.add_parser("identify", help="name the speaker of each file, as TSV")
    verify = commands.add_parser("verify", help="accept or reject a claimed speaker, as TSV")
    timeline = commands.add_parser("timeline", help="tell who spoke when, as RTTM")
    for own, action, rate in (
        (identify, _identify, 1),
        (verify, _verify, 1),
        (timeline, _timeline, 5),
    ):
        own.add_argument("model", type=Path)
        if own is verify:
            own.add_argument("speaker")
        own.add_argument("audio", nargs="+", help="files, or folders of them")
        own.add_argument("--false-accept-rate", type=_share, help=f"default: {rate}%%")
        _add_reading_options(own, pattern=False)
        _add_model_options(own)
        own.set_defaults(action=action)
    for own in (identify, timeline):
        own.add_argument(
            "--closed-set", action="store_true", help="name the best speaker of any speech"
        )
    for own in (identify, verify):
        own.add_argument("--hear-all", action="store_true", help="never stop early in a long file")
    timeline.add_argument("--textgrid", type=Path, metavar="FOLDER", help="also write TextGrids")
    timeline.add_argument("--picture", type=Path, metavar="FOLDER", help="also draw PNG pictures")
    timeline.add_argument("--force", action="store_true", help="replace existing ones")
    return parser


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    for flag, value, text in (
        ("--weights", "FILE", "the model's encoder or recogniser, if that has moved"),
        ("--function", "FILE.py:NAME", "your own code that the model was enrolled with"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=value, help=text)


def _share(text: str) -> float:
    if not 0 < (share := float(text[:-1]) / 100 if text.endswith("%") else float(text)) < 1:
        raise argparse.ArgumentTypeError("give a share between 0 and 1, such as 0.01 or 1%")
    return share


def _add_reading_options(parser: argparse.ArgumentParser, pattern: bool = True) -> None:
    if pattern:
        parser.add_argument("--pattern", help="such as '{speaker}/{session}/{mic}_{utterance}.wav'")
    parser.add_argument(
        "--channel", type=int, choices=range(256), metavar="N", help="the first is 0"
    )


def _snakemake(arguments: list[str]) -> int:
    from idiophone.planning.bundle import SNAKEFILE, with_bundled_profiles

    arguments = with_bundled_profiles(arguments)
    names = {argument.split("=")[0] for argument in arguments}
    told = {"--cores", "--jobs", "--profile"} & names or any(n[:2] in ("-c", "-j") for n in names)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(SNAKEFILE)]
    os.execv(sys.executable, command + ([] if told else ["--cores=all"]) + arguments)


def _writable(path: Path, replace: bool, remedy: str = "Name another, or add --force.") -> None:
    """Refuse before the long work, not after it."""
    if path.is_dir() or (path.exists() and not replace):
        raise InputError(f"{path} already exists. {remedy}")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written. Create its folder, or name another.")


def _init(options: argparse.Namespace) -> None:
    from idiophone.planning.bundle import DEFAULT_CONFIG

    _writable(options.file, False, "Name another file.")
    options.file.write_bytes(DEFAULT_CONFIG.with_stem(options.study or "config").read_bytes())
    print(f"Wrote {options.file}. Edit it, then: idiophone run --configfile {options.file}")


def _check(options: argparse.Namespace) -> None:
    from idiophone.planning.checking import check_corpus
    from idiophone.protocol.description import as_text

    given = _given(options, "corpus", "pattern", "channel")
    print(as_text(check_corpus(given, options.configfile)))


def _train(options: argparse.Namespace) -> None:
    from idiophone.recognisers.training import train_recogniser

    _writable(options.output, options.force)
    names = ("held_out", "language", "lexicon", "gaussians", "dimensions")
    recogniser = train_recogniser(
        options.corpus, options.output.stem, **{n: getattr(options, n) for n in names}
    )
    recogniser.save(options.output)
    facts = recogniser.facts
    missing = facts["words_without_pronunciation"]
    print(f"Words without a pronunciation: {len(missing)}", *missing)
    print(
        f"Utterances that could not be aligned: {len(facts['unaligned'])}",
        *facts["unaligned"],
        sep="\n",
    )
    print(
        f"Phone error rate: {facts['phone_error_rate']:.1%} with {len(recogniser.phones) - 2} phones, on "
        f"{facts['held_out_utterances']} utterances of {facts['held_out_speakers']} held-out speakers."
    )


def _enrol(options: argparse.Namespace) -> None:
    from idiophone.identify.identifier import Identifier

    changing = options.add or bool(options.remove)
    new = _given(options, "system", "configfile", "band")
    if bool(options.corpus) != (options.add or not changing) or (changing and new):
        raise InputError(
            "Use one of: enrol CORPUS [--system ENTRY] [--band BAND], enrol CORPUS --add, "
            "enrol --remove SPEAKER. A model keeps its system and its band."
        )
    if options.configfile and not options.system:
        raise InputError(f"Say with --system which system of {options.configfile} to enrol.")
    _writable(options.output, changing or options.force, "Use --add to extend it, or --force.")
    reading = _given(options, "pattern", "channel")
    if changing:
        identifier = _load(options.output, options)
        identifier.remove(options.remove)
        if options.add:
            identifier.add(options.corpus, **reading)
    else:
        identifier = Identifier.enrol(options.corpus, **new, **reading)
    identifier.save(options.output)
    state = "uncalibrated and will be left empty: it needs 6 speakers with two sessions"
    print(
        f"{options.output}: {len(identifier.speakers)} speakers, {identifier.system}, "
        f"{identifier.band}. Confidence is {'calibrated' if identifier.calibrated else state}.",
        file=sys.stderr,
    )
    if not changing:
        near, far = identifier.named
        print(
            f"At 1% false accepts it names {near:.0%} of the short trials that were held out of "
            f"this speech, and {far:.0%} of them in noisy rooms.",
            file=sys.stderr,
        )
    if not changing and not options.system:
        print(
            "With --system encoder, a pretrained model (a download of 27 MB) names far more of the "
            "short and distant recordings at the same rate of false accepts.",
            file=sys.stderr,
        )


def _identify(options: argparse.Namespace) -> int:
    from idiophone.identify.batch import Batch, print_identifications

    settings = _given(options, "channel", "false_accept_rate", "closed_set", "hear_all")
    print_identifications(_load(options.model, options), batch := Batch(options.audio), **settings)
    return int(batch.failed)


def _verify(options: argparse.Namespace) -> int:
    from idiophone.identify.batch import Batch, print_verifications

    identifier, batch = _load(options.model, options), Batch(options.audio)
    settings = _given(options, "channel", "false_accept_rate", "hear_all")
    print_verifications(identifier, options.speaker, batch, **settings)
    return int(batch.failed)


def _timeline(options: argparse.Namespace) -> int:
    from idiophone.identify.batch import Batch
    from idiophone.identify.timeline_files import write_timelines

    identifier, batch = _load(options.model, options), Batch(options.audio)
    settings = _given(options, "channel", "false_accept_rate", "closed_set")
    folders = {"TextGrid": options.textgrid, "png": options.picture}
    wanted = {suffix: folder for suffix, folder in folders.items() if folder}
    write_timelines(identifier, batch, wanted, options.force, **settings)
    return int(batch.failed)


def _load(model: Path, options: argparse.Namespace) -> "Identifier":
    from idiophone.identify.identifier import Identifier

    return Identifier.load(model, weights=options.weights, functions=options.function)


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}
