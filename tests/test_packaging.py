import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).resolve().parents[1]


def test_the_wheel_holds_every_source_file_and_runs_the_demo_from_another_folder(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    for package in (path.parent for path in ROOT.glob("*/__init__.py")):
        files = [p for p in package.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
        assert [p for p in files if not (site / p.relative_to(ROOT)).exists()] == []
    code = "import higgle; print(higgle.__file__, higgle.run('price-list').outcome)"
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert printed.decode().split() == [str(site / "higgle" / "__init__.py"), "settled"]
