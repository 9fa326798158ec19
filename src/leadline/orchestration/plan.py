"""What the Snakefile needs to know, computed without importing any scientific library."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from leadline.config.base import suggest_choice
from leadline.config.inputs import File
from leadline.config.load import load_sites
from leadline.config.models import MODELS, ModelEntry
from leadline.config.paths import get_download_path, iter_input_files
from leadline.config.sites import FittedSite, MergedSite
from leadline.errors import InputError
from leadline.formats.files import describe_missing_path, expand_path
from leadline.formats.sidecars import list_opened_files
from leadline.orchestration import publishing
from leadline.urls import is_url, redact_url

EXAMPLE_DIRECTORY = "resources/example"
EXAMPLE_FILES = (
    *("grav.nc", "curv.nc", "east.nc", "north.nc", "topo.nc"),
    *("cruises", "worldview", "lidar.laz", "tide.csv"),
)
BYTES_PER_SOUNDING = 30  # in an XYZ file
ITEMS_PER_MB = 1500  # cells or soundings, as the benchmarks measure


@cache
def compute_package_digest() -> str:
    """Return a digest of the package's code and data, so that an upgrade or edit reruns sites."""
    package = Path(__file__).parents[1]
    paths = sorted(
        path for suffix in ("py", "html", "npz") for path in package.rglob(f"*.{suffix}")
    )
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def list_requested_outputs(name: str, targets: Sequence[str]) -> list[str]:
    """Return those of `targets` that lie in the directory of the site `name`, relative to it."""
    prefix = f"results/{name}/"
    return [target.removeprefix(prefix) for target in targets if target.startswith(prefix)]


class Plan:
    """The validated sites of `config`, with each URL replaced by the path of its download."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.sites: dict[str, Any] = load_sites(config)
        self.downloads: dict[str, File] = {}
        self._opened_files: dict[int, list[str]] = {}
        for site in self.sites.values():
            for _, file in iter_input_files(site):
                if is_url(file.path):
                    self.downloads[path := get_download_path(file)] = File(
                        path=file.path, sha256=file.sha256
                    )
                    file.path = path

    def list_sites(self, site_type: type) -> list[str]:
        """Return the names of the sites that are instances of `site_type`."""
        return [name for name, site in self.sites.items() if isinstance(site, site_type)]

    def list_gpu_sites(self) -> list[str]:
        """Return the names of the sites with `device: cuda`."""
        return [name for name in self.list_sites(FittedSite) if self.sites[name].device == "cuda"]

    def is_generated(self, path: str) -> bool:
        """Return whether a rule makes `path`, so that it need not exist yet."""
        return path in self.downloads or _is_example_file(path)

    def is_simulated(self, name: str) -> bool:
        """Return whether the site `name`, or any that it merges, reads the built-in example."""
        members = getattr(self.sites[name], "sites", [name])
        return any(EXAMPLE_DIRECTORY in self.list_rule_inputs(member) for member in members)

    def list_opened_files(self, name: str, *keys: str) -> list[str]:
        """Return the files under `keys` (default: all) of a site, existing or yet to be made."""
        paths = []
        for key, file in iter_input_files(self.sites[name]):
            if not keys or key.split(".")[0] in keys:
                if id(file) not in self._opened_files:
                    opened = (
                        [file.path] if self.is_generated(file.path) else list_opened_files(file)
                    )
                    self._opened_files[id(file)] = list(map(str, opened))
                paths += self._opened_files[id(file)]
        return list(dict.fromkeys(paths))

    def list_rule_inputs(self, name: str, *keys: str) -> list[str]:
        """Like `list_opened_files`, as a rule's inputs. A missing file is left to the site's first
        job, as Snakemake would stop every site for it."""
        paths = self.list_opened_files(name, *keys)
        return list(dict.fromkeys(EXAMPLE_DIRECTORY if _is_example_file(p) else p for p in paths))

    def compute_input_digest(self, name: str, *keys: str) -> str:
        """Digest the sizes and times of those files. Snakemake alone would miss that one has been
        replaced by an older one, as `mv` and `unzip` leave it."""
        paths = (
            path for path in self.list_opened_files(name, *keys) if not self.is_generated(path)
        )
        stats = [(stat.st_size, stat.st_mtime_ns) for stat in (Path(path).stat() for path in paths)]
        return sha256(str(stats).encode()).hexdigest()[:16]

    def get_settings(self, name: str, *keys: str) -> dict[str, Any]:
        """Return only `keys` (default: all) of a site, so that other changes rerun nothing."""
        return self.sites[name].model_dump(mode="json", include=set(keys) or None)

    def get_model_entry(self, name: str, model: str) -> ModelEntry:
        """Return the registry's entry of `model` for the site `name`."""
        entries = MODELS[self.sites[name].kind]
        if model not in entries:
            raise InputError(
                f"site '{name}': no model '{model}': {suggest_choice(model, list(entries))}"
            )
        return entries[model]

    def get_model_options(self, name: str, model: str) -> dict[str, Any]:
        """Return the arguments of `DepthModel`, with only the settings that `model` reads."""
        site, entry = self.sites[name], self.get_model_entry(name, model)
        return self.get_settings(name, "seed", "training_points") | {
            "name": model,
            "settings": site.model_settings.model_dump(include=set(entry.settings)),
            "device": site.device if entry.uses_gpu else "cpu",
            "published": site.protocol == "paper",
        }

    def get_download_origins(self, name: str) -> dict[str, str]:
        """Return the URL, without its secrets, of each download of the site `name`."""
        paths = self.list_opened_files(name)
        return {
            path: redact_url(self.downloads[path].path) for path in paths if path in self.downloads
        }

    def estimate_memory_mb(self, name: str | None, base_mb: int) -> int:
        """Add to `base_mb` for the cells that the site `name` holds whole, and their soundings."""
        site = self.sites.get(name or "")
        if not (cell_count := getattr(site, "resident_cell_count", 0)):
            return base_mb
        paths = map(Path, self.list_opened_files(name or "", "depths"))
        sounding_count = (
            sum(path.stat().st_size for path in paths if path.is_file()) / BYTES_PER_SOUNDING
        )
        return base_mb + int((cell_count + min(sounding_count, 4 * cell_count)) / ITEMS_PER_MB)

    def list_default_outputs(self, name: str) -> list[str]:
        """Return what every run publishes for the site `name`."""
        if isinstance(site := self.sites[name], MergedSite):
            return [*publishing.MAP_OUTPUTS, "source.tif"]
        water_products = [] if site.depths else ["rrs.tif", "water_quality.tif"]
        return [*publishing.MAP_OUTPUTS, *["check.parquet"] * bool(site.check), *water_products]

    def can_make(self, name: str, output: str) -> bool:
        """Return whether the config of the site `name` defines `output`, such as `rrs.tif`."""
        if output in (*self.list_default_outputs(name), "depth.nc", "depth.bag"):
            return True
        if isinstance(site := self.sites[name], MergedSite):
            return False
        if match := re.fullmatch(r"models/(\w+)/(depth|quality)\.tif", output):
            return match[1] in MODELS[site.kind] and bool(
                site.depths or match[1].startswith("hybrid")
            )
        if output in ("rrs.tif", "water_quality.tif"):
            return hasattr(site, "image")
        return output in ("experiments.html", "experiments.csv") and bool(site.depths)

    def list_published_set(self, name: str, requested: Sequence[str] = ()) -> list[str]:
        """Return the files that are published together for the site `name`.

        They are its default outputs, those of its optional ones that are already published, so
        that none goes stale, and those that are `requested`.
        """
        optional = [*publishing.list_optional_outputs(Path("results", name)), *requested]
        for path, pair in product(map(PurePosixPath, requested), publishing.OUTPUT_PAIRS):
            optional += [str(path.with_name(member)) for member in pair if path.name in pair]
        names = [*self.list_default_outputs(name), *(o for o in optional if self.can_make(name, o))]
        return sorted(set(names))

    def list_preliminary_set(self, name: str, requested: Sequence[str]) -> list[str]:
        """Like `list_published_set`, for a site with no map: only outputs that need no fit."""
        directory = Path("results", name)
        return [
            output
            for output in publishing.PRELIMINARY_OUTPUTS
            if output in requested
            or (publishing.is_own_output(directory, output) and self.can_make(name, output))
        ]

    def list_missing_files(self) -> list[str]:
        """Return a message for each input that neither exists nor will be made."""
        return [
            f"site '{name}': {key}: {describe_missing_path(file.path)}"
            for name, site in self.sites.items()
            for key, file in iter_input_files(site)
            if not self.is_generated(file.path) and not expand_path(file.path)
        ]

    def list_conflicts(self, targets: Sequence[str] = ()) -> list[str]:
        """Return a message for each file that a run for `targets` cannot use or replace."""
        conflicts = []
        for name in self.sites:
            try:
                self._require_no_conflict(name, list_requested_outputs(name, targets))
            except InputError as error:
                conflicts.append(f"site '{name}': {error}")
        if any(map(self.is_simulated, self.sites)):
            paths = Path(EXAMPLE_DIRECTORY).glob("[!.]*")
            conflicts += [
                f"{path}: the built-in example replaces its whole directory. Move this file."
                for path in paths
                if path.name not in EXAMPLE_FILES
            ]
        if (index := Path("results/index.html")).exists() and not publishing.has_signature(index):
            conflicts.append(
                f"{index}: Leadline did not write this file, so it will not be replaced. Move it."
            )
        return conflicts

    def _require_no_conflict(self, name: str, requested: Sequence[str]) -> None:
        directory = Path("results", name)
        reserved = (*publishing.MAP_OUTPUTS, *publishing.OPTIONAL_OUTPUTS, "work/**", "logs/**")
        resolved_directory = directory.resolve() if directory.exists() else None
        for path in self.list_opened_files(name):
            if re.search(r"<[a-z]\w*>|\{.*\}", path):
                raise InputError(f"{path}: {{}} and <> mean variables to Snakemake. Rename it.")
            if resolved_directory and (resolved := Path(path).resolve()).is_relative_to(
                resolved_directory
            ):
                relative = PurePosixPath(resolved.relative_to(resolved_directory))
                if any(map(relative.full_match, reserved)):
                    raise InputError(
                        f"{path}: it is an input of this site, and one of its outputs would "
                        f"replace it. Move it out of {directory}, or rename the site."
                    )
        if self.is_simulated(name) and publishing.holds_real_results(directory):
            raise InputError(
                f"{directory} holds results of real data, and this run would replace them with the "
                "simulated example. Give your config, or run the example in an empty directory."
            )
        publishing.require_replaceable(
            directory, [*self.list_published_set(name, requested), publishing.MANIFEST_NAME]
        )


def _is_example_file(path: str) -> bool:
    return any(f"{path}/".startswith(f"{EXAMPLE_DIRECTORY}/{name}/") for name in EXAMPLE_FILES)
