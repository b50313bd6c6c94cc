"""Writes docs/commands.md from the commands' own help: `make docs`."""

import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from ripelight.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
INTRODUCTION = """\
<!-- `make docs` writes this page from the commands' help texts. -->
# Commands

Brackets hold an option's default, and any environment variable that can stand in for it.
`ripelight COMMAND --help` adds examples and limits. Bad input gives exit status 2.
"""
# A set holds the options that are taken by just the same commands as the one named here.
SETS = {
    "Data options": "--where",
    "Cube options": "--white",
    "Training options": "--holdout",
    "Broker options": "--ca-file",
}


def commands(group: click.Group = main, path: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path}{name} ")
        elif command is not None:
            yield path + name, command


def _text(words: str) -> str:
    """Markdown would take a placeholder in angle brackets, or an example address, for markup."""
    return re.sub(r"(?<![\w`])(\w+://\S*[\w}]|--[a-z-]+)", r"`\1`", words).replace("<", "&lt;")


def _entry(option: click.Option, context: click.Context) -> str:
    value = "" if option.is_flag else " " + option.make_metavar(context)
    value = re.sub(r"(INTEGER|FLOAT)( RANGE)?", "N", value)
    default = option.get_help_extra(context).get("default", "").strip('"')
    notes = ", ".join(filter(None, ["required" if option.required else default, _variable(option)]))
    return f"- `{', '.join(option.opts)}{value}`{notes and f' ({notes})'}: {_text(option.help or '')}"


def _variable(option: click.Option) -> str:
    return f"`${option.envvar}`" if option.envvar else ""


def _description(command: click.Command) -> str:
    paragraphs = inspect.cleandoc(command.help or "").split("\n\n")
    prose = [each for each in paragraphs if not each.startswith(("\b", "Example", "ripelight ", "sudo "))]
    return _text(" ".join(" ".join(prose).split()))


def _link(words: str, heading: str) -> str:
    return f"[{words}](#{heading.lower().replace(' ', '-')})"


def page() -> str:
    known = dict(sorted(commands()))
    contexts = {name: click.Context(command, show_default=True) for name, command in known.items()}
    entries = {
        name: {
            _entry(each, contexts[name]): ", ".join(each.opts)
            for each in command.params
            if isinstance(each, click.Option)
        }
        for name, command in known.items()
    }
    takers, flags = defaultdict(list), {}
    for name in known:
        for entry, flag in entries[name].items():
            takers[entry].append(name)
            flags[entry] = flag
    sets = {}
    for title, flag in SETS.items():
        (marker,) = [entry for entry in takers if flags[entry] == flag]
        sets[title] = [entry for entry in takers if takers[entry] == takers[marker]]
    in_sets = {entry for members in sets.values() for entry in members}

    sections = []
    for name, command in known.items():
        own, borrowed = [], defaultdict(list)
        for entry in (each for each in entries[name] if each not in in_sets):
            if takers[entry][0] == name:
                own.append(entry)
            else:
                borrowed[takers[entry][0]].append(f"`{flags[entry]}`")
        others = [
            _link(title.lower(), title) for title, members in sets.items() if members[0] in entries[name]
        ]
        others += [f"{_link(first, first)}'s {', '.join(names)}" for first, names in borrowed.items()]
        if others:
            own.append(f"- Also {'; '.join(others)}.")
        arguments = " ".join(command.collect_usage_pieces(contexts[name])[1:])
        words = (arguments and f"`{name} {arguments}`: ") + _description(command)
        wrapped = textwrap.fill(words, 120, break_long_words=False, break_on_hyphens=False)
        sections += [f"## {name}", wrapped, "\n".join(own)]
    sections += [f"## {title}\n\n" + "\n".join(members) for title, members in sets.items()]
    return INTRODUCTION + "\n" + "\n\n".join(filter(None, sections)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
