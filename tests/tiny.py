"""Models made in the test, with random weights. No promise of the search may depend on what a model has learned."""

import numpy as np
import torch

from poetgen.corpus.line_index import LineIndex
from poetgen.engines.folder import save_lines
from poetgen.engines.prompt import new_vocabulary
from poetgen.engines.shape import Shape
from poetgen.engines.torch_folder import save_model
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import MASK, latent_token
from poetgen.search.gamma import GRID, VARIANTS, feature_count, save_policies
from poetgen.verse.books import find_book

WIDTH, LATENTS = 16, 8
KNOWN_LINES = ["白日依山尽", "黄河入海流", "奔流到海不复回"]
_USED_IN_TESTS = "梅花故乡洞庭湖雪明月张三丰孤舟泊晚江萧霞园归途碧窗" + "".join(KNOWN_LINES)


def save_tiny_models(folder, more_characters=""):
    """`causal`, with an index of lines and learned γ policies, and `parallel`, whose tokens are in another order."""
    common = "".join(each[:20] for each in find_book("平水韵").members.values())
    characters = sorted({*_USED_IN_TESTS, *more_characters, *common})
    vocabulary = new_vocabulary(characters, ["唐", "宋", "杜甫"])
    _save(folder / "causal", vocabulary, True, {})
    save_lines(folder / "causal", LineIndex.build(KNOWN_LINES))
    policies = np.random.default_rng(0).normal(size=(3, feature_count(WIDTH), len(GRID)))
    save_policies(folder / "causal", dict(zip(VARIANTS, policies, strict=True)))
    vocabulary = new_vocabulary(characters[::-1], []).extended([MASK, *map(latent_token, range(LATENTS))])
    _save(folder / "parallel", vocabulary, False, {"latent_prior": [1 / LATENTS] * LATENTS})


def _save(folder, vocabulary, causal, training):
    torch.manual_seed(0)
    model = Transformer(Shape(len(vocabulary), 2, WIDTH, 2, 24), causal)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, 1.0 if weight.dim() == 1 else 0.0, 0.5)
    folder.mkdir()
    save_model(folder, model, vocabulary, training)
