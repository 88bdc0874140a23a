import json

import pytest

from poetgen import Poet
from poetgen.cli.app import run
from tests.helpers import TINY_PRESET, made_up_poems


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POETGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("POETGEN_CORPUS_URL", "file:///no/network/in/tests")
        patch.setenv("COLUMNS", "80")
        yield


@pytest.fixture(scope="session")
def poet():
    return Poet.load()


class Outcome:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def rows(self):
        return [json.loads(row) for row in self.out.splitlines()]


@pytest.fixture
def cli(capsys, monkeypatch, poet):
    """Runs a command in this process, with the shipped model already loaded."""
    load = Poet.load
    monkeypatch.setattr(Poet, "load", lambda *given: poet if given == (None, "cpu", None) else load(*given))

    def invoke(*arguments):
        capsys.readouterr()
        return Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return invoke


@pytest.fixture
def tiny(tmp_path):
    """The arguments that train a tiny model on made-up poems."""
    (tmp_path / "poems.txt").write_text("\n".join(made_up_poems(200)), encoding="utf-8")
    (tmp_path / "tiny.yaml").write_text(TINY_PRESET)
    return ["train", tmp_path / "poems.txt", "--preset", tmp_path / "tiny.yaml", "--device", "cpu"]
