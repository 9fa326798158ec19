"""The `leadline` command: a thin layer over Snakemake."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import yaml

from leadline import __version__
from leadline.config.load import read_config
from leadline.config.sites import FittedSite, MergedSite
from leadline.errors import InputError
from leadline.orchestration.plan import Plan

PACKAGE = Path(__file__).parent
# A wheel carries the workflow inside the package; a checkout has it at the top.
WORKFLOW = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
CONFIG_SUFFIXES = (".yaml", ".yml", ".json")
# Snakemake's options whose value can be a YAML or JSON file that is not the config.
FILE_OPTIONS = re.compile(r"--((workflow-)?profile|report(-metadata)?|stats)")
LIMIT_OPTIONS = re.compile(r"-[a-zA-Z]*[cj](\d*|all)$|--(cores|jobs|executor)\b|-e$")
MAX_CHECKED_ROWS = 1_000_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with `arguments` (default: those of the process); return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may be ASCII
    try:
        if arguments[:1] == ["run"] and not {"-h", "--help"} & set(arguments):
            # Snakemake replaces this process, so it gets Ctrl-C itself and can clean up.
            os.execv(sys.executable, build_snakemake_command(arguments[1:]))
        options = _build_parser().parse_args(arguments)
        if options.command == "init":
            _write_templates(options.config, options.slurm)
        else:
            _check_config(options.config)
    except InputError as error:
        print(error.format_message(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def build_snakemake_command(arguments: list[str]) -> list[str]:
    """Translate the `arguments` of `leadline run`, among which the config may stand anywhere."""
    command = [sys.executable, "-m", "snakemake"]
    if (index := _find_config(arguments)) is not None:
        read_config(arguments[index])  # Snakemake would answer a YAML error with a traceback
        command += ["--configfile", str(Path(arguments[index]).absolute())]
        arguments = arguments[:index] + arguments[index + 1 :]
    if not {"-n", "--dry-run", "-q", "--quiet", "--verbose"} & set(arguments):
        command += ["--quiet", "rules", "host"]
    if not _sets_job_limit(arguments):
        command += ["--cores", "all"]
    return [*command, "--snakefile", str(WORKFLOW / "Snakefile"), *arguments]


def _find_config(arguments: list[str]) -> int | None:
    if any(argument.startswith("--configfile") for argument in arguments):
        return None
    for index, (previous, argument) in enumerate(pairwise(["", *arguments])):
        is_operand = not (
            argument.startswith(("-", "results/")) or FILE_OPTIONS.fullmatch(previous)
        )
        if is_operand and argument.lower().endswith(CONFIG_SUFFIXES):
            return index
    return None


def _sets_job_limit(arguments: list[str]) -> bool:
    """Return whether an option or a profile sets a limit, which the core count must not cap."""
    profile = os.environ.get("SNAKEMAKE_PROFILE")
    for previous, argument in pairwise(["", *arguments]):
        if LIMIT_OPTIONS.match(argument):
            return True
        if previous == "--profile" or argument.startswith("--profile="):
            profile = argument.removeprefix("--profile=")
    if not profile or profile == "none":
        return False
    paths = [Path(profile)] if Path(profile).is_file() else Path(profile).glob("config*.yaml")
    settings = [yaml.safe_load(path.read_bytes()) or {} for path in paths]
    # A profile that only Snakemake can find is taken to be a cluster's.
    return not settings or any({"cores", "jobs", "executor"} & set(keys) for keys in settings)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="leadline", description="Map the seafloor from space.", suggest_on_error=True
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="write a config to fill in")
    init.add_argument("config", nargs="?", default="leadline.yaml", type=Path)
    init.add_argument("--slurm", action="store_true", help="also write profiles/slurm, to edit")
    check = commands.add_parser("check", help="open every input and say what it holds")
    check.add_argument("config", type=Path)
    commands.add_parser(
        "run",
        help="run a config, or the built-in example",
        usage="leadline run [CONFIG] [TARGET ...] [any Snakemake option]",
        epilog="Often used: --cores N (default: all), --dry-run, --keep-going, --profile "
        "profiles/slurm, and targets such as results/SITE/depth.nc. `snakemake --help` lists "
        "every option.",
    )
    return parser


def _write_templates(config: Path, with_slurm: bool) -> None:
    templates = {config: "config/template.yaml"}
    if with_slurm:
        templates[Path("profiles/slurm/config.yaml")] = "profiles/slurm/config.yaml"
    if not (missing := {path: source for path, source in templates.items() if not path.exists()}):
        raise InputError(f"{config} exists, and is left as it is. Give another name.")
    for path, source in missing.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((WORKFLOW / source).read_bytes())
        print(f"Wrote {path}.")
    print(f"Fill it in, then run: leadline check {config}")


def _check_config(config: Path) -> None:
    from leadline.core.grid import Grid
    from leadline.orchestration.checks import load_site_inputs

    plan = Plan(read_config(config))
    grids: dict[str, Grid] = {}
    problems, is_complete = plan.list_conflicts(), True
    for name in [*plan.list_sites(FittedSite), *plan.list_sites(MergedSite)]:
        print(name)
        site = plan.sites[name]
        pending = [path for path in plan.list_rule_inputs(name) if not Path(path).exists()]
        if pending := pending + [
            member for member in getattr(site, "sites", ()) if member not in grids
        ]:
            print(f"  not checked: it needs {', '.join(pending)} first")
            problems += [
                line for line in plan.list_missing_files() if line.startswith(f"site '{name}'")
            ]
            is_complete = False
            continue
        if isinstance(site, MergedSite):
            from leadline.orchestration.merging import check_merged_site

            findings = check_merged_site(site, plan.sites, grids)
        else:
            findings, source, _ = load_site_inputs(site, MAX_CHECKED_ROWS)
            grids |= {name: source.frame} if source else {}
        print("".join(f"  {line}\n" for line in findings.descriptions), end="", flush=True)
        problems += [f"site '{name}': {problem}" for problem in findings.problems]
    if problems:
        raise InputError("\n".join(problems))
    print("No problems found" + ("." if is_complete else " in the sites that could be checked."))
