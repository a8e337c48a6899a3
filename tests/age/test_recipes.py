"""The commands of docs/recipes.md, as they stand there."""

import os
import re
import shutil
import subprocess

import support
from support import EXECUTABLE, ROOT, TIMEOUT, CliTest

# What Slurm would do with the job's script.
SBATCH = 'sbatch() { for task in {0..3}; do SLURM_ARRAY_TASK_ID=$task "./${!#}"; done; }'
ENVIRONMENT = os.environ | {
    "PATH": f"{EXECUTABLE.parent}:{os.environ['PATH']}",
    "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
}


def has_hpke():
    line = ["python3", "-c", "from cryptography.hazmat.primitives.hpke import MLKEM768X25519PrivateKey"]
    return subprocess.run(line, env=ENVIRONMENT, capture_output=True, check=False).returncode == 0


class RecipesTest(CliTest):
    def test_each_recipe(self):
        if shutil.which("parallel") is None:
            self.skipTest("GNU parallel is not installed")
        recipes = (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]
        self.assertGreaterEqual(len(recipes), 3)
        for recipe in recipes:
            title = recipe.partition("\n")[0]
            blocks = re.findall(r"^```sh\n(.*?)^```", recipe, re.MULTILINE | re.DOTALL)
            self.assertTrue(blocks, title)
            if "import hpke" in recipe and not has_hpke():
                with self.subTest(title):
                    self.skipTest("python3 lacks pyca/cryptography 48")
                continue
            (self.folder / title).mkdir()
            result = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", "\n".join([SBATCH, *blocks])],
                cwd=self.folder / title,
                env=ENVIRONMENT | {"HOME": str(self.folder)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT,
                check=False,
            )
            self.assertEqual(result.returncode, 0, (title, result.stderr))
            self.assertNotIn(b"ctrugpu:", result.stderr)


if __name__ == "__main__":
    support.main()
