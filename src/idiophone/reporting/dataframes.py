"""Written tables as data frames, and as LaTeX."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from idiophone.support.tables import Row, cell, write_index, write_table

# These hold ids, which stay text even where they look like 007 or NA.
TEXT_COLUMNS = (
    *("system", "other", "better", "train_mic", "test_mic", "mic", "mics", "simulated", "speaker"),
    *("taken_for", "trait", "group", "recogniser", "trigram", "best_on_test_speech", "word"),
    *("utterance", "class", "classes", "caption", "file", "name", "sha256", "note", "table"),
    *("session", "twin", "column", "value", "other_value", "list", "phoneme", "settings"),
)
_SETTING_COLUMNS = (
    *("train_mic", "test_mic", "seconds", "speakers_enrolled"),
    *("protocol", "band", "simulated", "speech", "segments"),
)
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


def read_frame(path: str | Path) -> pd.DataFrame:
    """A table that idiophone wrote, with ids as they were in the corpus."""
    converters = dict.fromkeys(TEXT_COLUMNS, lambda text: text.removeprefix("'"))
    frame = pd.read_csv(
        path,
        sep="\t",
        converters=converters,
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    if "seconds" in frame:
        with suppress(ValueError):  # a table may hold words there, such as (all)
            frame["seconds"] = frame["seconds"].replace("utterance", "inf").astype(float)
    return frame.fillna(dict.fromkeys(frame.columns.intersection(TEXT_COLUMNS), ""))


def read_rows(files: Iterable[str]) -> list[Row]:
    return [row for file in files for row in read_frame(file).to_dict("records")]


def write_tables(
    folder: Path, tables: Mapping[str, Sequence[Row]], synthetic: bool
) -> dict[str, pd.DataFrame]:
    """Each table that has rows, as TSV and as LaTeX, and their index. Returns what was written."""
    frames = {}
    for name, rows in sorted((name, rows) for name, rows in tables.items() if rows):
        if synthetic and "speech" not in rows[0]:
            rows = [row | {"speech": "synthetic"} for row in rows]
        file = folder / f"{name}.tsv"
        write_table(file, list({column: None for row in rows for column in row}), rows)
        frames[name] = read_frame(file)
        file.with_suffix(".tex").write_text(as_latex(frames[name]), encoding="utf-8")
    write_index(folder, {f"{name}.tsv": name for name in frames}, "table")
    return frames


def read_tables(index: str) -> dict[str, pd.DataFrame]:
    """What `write_tables` wrote, and none of the user's files beside it."""
    return {
        row["table"]: read_frame(Path(index).parent / row["file"]) for row in read_rows([index])
    }


def shown(value: object) -> str:
    """A cell for reading rather than for computing."""
    if isinstance(value, float):
        return "–" if pd.isna(value) else f"{value:.3f}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def small_percent(share: float) -> str:
    """With one decimal, or with two digits where it is under 1%, as chance among many is."""
    return f"{100 * share:.1f}" if share >= 0.01 else f"{100 * share:.2g}"


def as_text(frame: pd.DataFrame) -> list[list[str]]:
    """The rows, with each column of numbers in one format."""
    columns = []
    for name, column in frame.items():
        whole = column.dtype.kind == "f" and (
            name == "n" or "seconds" in str(name) or str(name).startswith("k_")
        )
        columns.append(
            [cell(float(f"{v:.4g}")) or "–" for v in column] if whole else [*map(shown, column)]
        )
    return [list(row) for row in zip(*columns, strict=True)]


def without_constants(frame: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The columns that vary or hold the figures, and the others' values in words."""
    same = [c for c in frame if frame[c].nunique(dropna=False) == 1 and c in _SETTING_COLUMNS]
    values = zip(same, as_text(frame[same].head(1))[0] if same else (), strict=True)
    return frame.drop(columns=same), ", ".join(
        f"{c.replace('_', ' ')} {v}" for c, v in values if v not in ("", "–")
    )


def latex_text(text: str) -> str:
    return re.sub(r"[&%$#_{}\\~^<>|[*]", lambda m: _LATEX[m[0]], text)


def as_latex(frame: pd.DataFrame) -> str:
    """A `tabular` that needs the booktabs package. A comment has the columns that never vary."""

    def line(cells: list[str]) -> str:
        return " & ".join(map(latex_text, cells)).replace("–", "--") + r" \\"

    frame, shared = without_constants(frame)
    layout = "".join("r" if dtype.kind in "if" else "l" for dtype in frame.dtypes)
    head = [
        *([f"% In every row: {' '.join(shared.split())}"] if shared else []),
        rf"\begin{{tabular}}{{{layout}}}",
        r"\toprule",
        line([c.replace("_", " ") for c in frame]),
    ]
    return "\n".join(
        [*head, r"\midrule", *map(line, as_text(frame)), r"\bottomrule", r"\end{tabular}", ""]
    )
