"""Average the weights of two stages. The later one keeps what it learned, and gets back some of what it forgot.

python -m scripts.average EARLIER LATER SHARE_OF_LATER OUT
"""

import shutil
import sys
from pathlib import Path

from poetgen.engines.folder import LINES
from poetgen.engines.torch_folder import load_model, save_model


def average(earlier: Path, later: Path, share: float, out: Path) -> None:
    first, saved = load_model(earlier).transformer.state_dict(), load_model(later)
    model = saved.transformer
    model.load_state_dict({name: first[name].lerp(weight, share) for name, weight in model.state_dict().items()})
    out.mkdir(parents=True)
    shutil.copy(later / LINES, out)
    save_model(out, model, saved.vocabulary, {**saved.training, "share_in_average": share})


if __name__ == "__main__":
    average(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]), Path(sys.argv[4]))
