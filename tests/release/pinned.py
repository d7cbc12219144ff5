"""The files that were kept of each release. docs/maintainers/releases.md describes them."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("data")


@dataclass(frozen=True)
class Release:
    name: str

    @property
    def folder(self):
        return FOLDER / self.name

    def json(self, name):
        return json.loads((self.folder / name).read_text())

    def unpack(self, name, folder):
        shutil.unpack_archive(self.folder / name, folder)

    def unpack_inputs(self, folder):
        """Gives the imports that made the release's site, each with the full path of its input."""
        self.unpack("inputs.tar.xz", folder)
        imports = json.loads((folder / "imports.json").read_text())
        return [each | {"path": folder / each["path"]} for each in imports]


RELEASES = [Release(folder.name) for folder in sorted(FOLDER.iterdir()) if folder.is_dir()]
