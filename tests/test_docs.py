import re
import runpy
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

import click
import pytest

import earwise
from earwise.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`([^`]+)`")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def anchors(text):
    """GitHub's names for the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.+)", FENCE.sub("", text), re.MULTILINE):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def links(text):
    targets = re.findall(r"\]\(([^)\s]+)\)", SPAN.sub("", FENCE.sub("", text)))
    return [unquote(target) for target in targets if not re.match(r"[a-z]+:", target)]


def broken_links(text, page):
    for link in links(text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(read(target))):
            yield link


def faults_of(words, is_whole):
    """The words of a command line that name no subcommand or option."""
    command = main
    while isinstance(command, click.Group) and words and words[0] in command.commands:
        command, words = command.commands[words[0]], words[1:]
    commands = [command]
    if isinstance(command, click.Group) and words:
        if words[0].isupper():  # a placeholder for any of them
            commands = command.commands.values()
        elif words[0][0].isalpha() and is_whole:
            yield words[0]
    known = {name for c in commands for p in c.params for name in p.opts + p.secondary_opts}
    options = (word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word))
    yield from (option for option in options if option not in known | {"-h", "--help"})


def unknown_words(text):
    """Only shell blocks must hold whole commands: `earwise spike code` names a stored format."""
    lines = [
        (line, block.startswith("```sh"))
        for block in FENCE.findall(text)
        for line in block.replace("\\\n", " ").splitlines()
    ]
    lines += [(" ".join(span.split()), False) for span in SPAN.findall(FENCE.sub("", text))]
    for line, is_whole in lines:
        for shown in re.findall(r"(?<![\w/.-])earwise +([^|#;&]+)", line):
            words = re.sub(r'"[^"]*"', "TEXT", shown).split()
            yield from (f"{word} in: {line}" for word in faults_of(words, is_whole))


@pytest.fixture(scope="module")
def builder():
    return runpy.run_path(str(ROOT / "docs" / "build_api.py"))


def test_the_api_reference_is_current(builder):
    is_current = read(builder["PAGE"]) == builder["build"]()  # pytest's diff of it would be slow
    assert is_current, "Run: python docs/build_api.py"


def test_the_api_reference_has_every_public_name(builder):
    names = {f"earwise.{name}" for name in earwise.__all__} - {"earwise.brain"}
    names |= {f"earwise.brain.{name}" for name in earwise.brain.__all__}
    assert set(builder["public"]()) == names


@each_page
def test_links_and_anchors_resolve(page):
    assert list(broken_links(read(page), page)) == []


@each_page
def test_commands_and_their_options_exist(page):
    assert list(unknown_words(read(page))) == []


def test_the_readme_leads_to_every_page():
    assert {ROOT / link for link in links(read(PAGES[0]))} >= set(PAGES[1:])


def test_the_checks_find_planted_faults():
    text = "[a](gone.md) [b](#gone) [c](docs/api.md#gone) [d](#manual) `[e](code)`"
    assert list(broken_links(text, PAGES[0])) == ["gone.md", "#gone", "docs/api.md#gone"]
    text = (
        "```sh\nsox -q | earwise listen - --json \\\n  --one\nearwise features two x\n```\n"
        "`earwise features KIND --index --three`, `earwise features spikes --loop`"
    )
    found = [fault.split()[0] for fault in unknown_words(text)]
    assert found == ["--one", "two", "--three", "--loop"]
