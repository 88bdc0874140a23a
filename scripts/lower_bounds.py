"""Run the tests against the oldest release of each library that pyproject.toml accepts.

    python -m scripts.lower_bounds [--keep-torch] [pytest's arguments]

On Linux the oldest torch is a download of several GB; --keep-torch uses the installed one instead.
"""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent


def oldest(requirements: list[str]) -> dict[str, str]:
    bounds = (re.match(r"([\w.-]+)\s*[>=]=\s*([\w.]+)", requirement) for requirement in requirements)
    return {bound[1]: bound[2] for bound in bounds if bound}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep-torch", action="store_true")
    options, for_pytest = parser.parse_known_args()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    versions = oldest([*project["dependencies"], *project["optional-dependencies"]["dev"]])
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
        python = str(Path(paths["scripts"], "python"))
        if options.keep_torch:
            del versions["torch"]
        pins = [f"{name}=={version}" for name, version in versions.items()]
        print("Trying", *pins, flush=True)
        if status := subprocess.call([python, "-m", "pip", "install", "--quiet", "--no-compile", *pins]):
            return status
        if options.keep_torch:  # this environment's packages, after the old ones
            Path(paths["purelib"], "installed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
        env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # old releases lack the new ones' plugins
        return subprocess.call([python, "-m", "pytest", "-q", *for_pytest], cwd=ROOT, env=env)


if __name__ == "__main__":
    sys.exit(main())
