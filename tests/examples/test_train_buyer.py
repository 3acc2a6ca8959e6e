import json
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_buyer.py"


def test_a_policy_is_trained_and_enters_a_tournament(cli, in_process, tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    line = [sys.executable, "train_buyer.py", "--generations=1", "--episodes=2"]
    subprocess.run(line, cwd=tmp_path, check=True, capture_output=True)
    buyers = "--buyers=train_buyer.py:Trained,linear"
    done = cli("tournament", buyers, "--suppliers=mixed", "--runs=10", "--out=t", "--json")
    trained, _ = json.loads(done.stdout)["cells"]
    assert (trained["failure_rate"], trained["deal_rate"] > 0) == (0, True)
