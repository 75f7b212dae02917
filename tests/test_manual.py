"""The manual's links, configs and examples."""

import re
import shutil
import textwrap
from itertools import product

import pytest
import yaml
from helpers import REPOSITORY
from pages import PAGES, blocks, prose, shell

from idiophone.planning.schema import Settings
from idiophone.support.errors import InputError
from idiophone.support.validation import validated
from idiophone.systems.entries import Fusion
from idiophone.systems.registry import system_class

# An example that holds one of these needs more than the demo: data, a model, a network or a cluster.
NOT_THE_DEMO = re.compile(r"DATA|\$REPO|\.onnx|--profile|^(pip|make|pytest) ", re.MULTILINE)
FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")  # a first line that says where to save an example
PROFILE = re.compile(r"^\w+-[\w-]+:", re.MULTILINE)  # Snakemake's keys have hyphens, unlike ours
CLONED = ("Snakefile", "workflow", "profiles", "config", "examples")


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def validate(text):
    """A config, or some entries of `systems`. The files that it names need not exist."""
    config = yaml.safe_load(text)
    settings = validated(Settings, {"systems": config} if isinstance(config, list) else config)
    for given in map(dict, settings.systems):
        name = given.pop("name", None)
        kind, sweep = given.pop("type", name), given.pop("sweep", {})
        for point in product(*sweep.values()):
            own = given | dict(zip(sweep, point, strict=True))
            validated(Fusion if kind == "fusion" else system_class(kind), own)


def script_of(page):
    """The page's examples in order, with those that begin with a file's name saved as that file."""
    script = ""
    for language, text in blocks(page):
        if NOT_THE_DEMO.search(text := textwrap.dedent(text)):
            continue
        if name := FILE_NAME.match(text):
            script += f"mkdir -p $(dirname {name[1]})\ncat > {name[1]} <<'EXAMPLE'\n{text}EXAMPLE\n"
        elif language == "python":
            script += f"python - <<'EXAMPLE'\n{text}EXAMPLE\n"
        elif language == "sh":
            script += text
    return script


@each_page(PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "## `scores.npz` files\n[a](#scoresnpz-files) [b](a.md#none) [c](b.md)\n```\n# none\n```\n"
    )
    assert broken_links(page) == ["a.md#none", "b.md#"]


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links(REPOSITORY / "README.md")}
    assert set(REPOSITORY.glob("docs/*.md")) - linked == set()


def test_every_config_example_is_valid():
    examples = [text for page in PAGES for language, text in blocks(page) if language == "yaml"]
    configs = [text for text in examples if not PROFILE.search(text)]
    assert len(configs) > 10
    for text in configs:
        validate(text)


@pytest.mark.parametrize(
    "text", ["test_second: [3]", "systems: [gnm]", "- {name: gmm, sweep: {components: [8, 0]}}"]
)
def test_an_invalid_example_is_noticed(text):
    with pytest.raises(InputError):
        validate(text)


@pytest.mark.slow
@each_page([page for page in PAGES if page.name != "tutorial.md" and script_of(page)])
def test_the_examples_run_in_a_clean_copy(page, tmp_path):
    """The tutorial has tests of its own. This interpreter stands in for the copy's `.venv`."""
    for name in CLONED:
        source = REPOSITORY / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / name)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/activate").touch()
    shell(script_of(page), tmp_path)
