import json

import pytest

from poetgen import Poet
from poetgen.cli.app import run
from poetgen.language import set_language
from poetgen.parts import REGISTRY
from tests.helpers import TINY_PRESET, made_up_poems

_NO_CHOICE = ((), (None, "cpu", None, None))


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POETGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("POETGEN_CORPUS_URL", "file:///no/network/in/tests")
        patch.setenv("POETGEN_POETRY_SOURCE_URL", "file:///no/network/in/tests")
        patch.setenv("COLUMNS", "80")
        patch.setenv("LANGUAGE", "en")
        yield


@pytest.fixture(scope="session")
def poet():
    """The shipped model, for the few tests that are about it. Every other test takes `tiny_poet`."""
    return Poet.load()


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    from tests.tiny import save_tiny_models

    save_tiny_models(folder := tmp_path_factory.mktemp("tiny"))
    return folder


@pytest.fixture(scope="session")
def tiny_poet(tiny_models, own_cache):
    return Poet.load(tiny_models / "causal", "cpu", tiny_models / "parallel")


class Outcome:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def rows(self):
        return [json.loads(row) for row in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def invoke(*arguments):
        capsys.readouterr()
        return Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return invoke


@pytest.fixture
def tiny_cli(cli, monkeypatch, tiny_poet):
    """The same, with the tiny model in the shipped one's place."""
    load = Poet.load

    def load_tiny(*given):
        return tiny_poet if given in _NO_CHOICE else load(given[0] or tiny_poet.model.folder, *given[1:])

    monkeypatch.setattr(Poet, "load", load_tiny)
    return cli


@pytest.fixture(autouse=True)
def no_plugins_left_behind():
    before = dict(REGISTRY)
    yield
    for key, part in list(REGISTRY.items()):
        if key not in before and not part.__module__.startswith("poetgen."):
            del REGISTRY[key]


@pytest.fixture(autouse=True)
def no_language_left_behind():
    yield
    set_language("en")


@pytest.fixture
def tiny(tmp_path):
    """The arguments that train a tiny model on made-up poems."""
    (tmp_path / "poems.txt").write_text("\n".join(made_up_poems(200)), encoding="utf-8")
    (tmp_path / "tiny.yaml").write_text(TINY_PRESET)
    return ["train", tmp_path / "poems.txt", "--preset", tmp_path / "tiny.yaml", "--device", "cpu"]
