"""`find` with and without the model. The real model's tests download it once, and need the extra."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec

import pytest

from kbhooks.recall.semantic import encoder, passages, rank
from tests.agent import Agent
from tests.insight.notes import note
from tests.repo import IN_CI, REAL_ENVIRONMENT, ROOT

HAS_EXTRA = all(map(find_spec, ("safetensors", "threadpoolctl")))
NOTES = {
    "locks": "The test database is locked when workers run in parallel",
    "uploads": "Large uploads time out behind the proxy",
    "invoices": "Invoice totals are rounded wrongly for some currencies",
    "photos": "Profile photos appear rotated on phones",
}
IN_RUSSIAN = "суммы в счетах неправильно округляются"


def found(repo, query, *options):
    return [hit["id"] for hit in repo.kb("find", query, *options, "--json", code=None).json["hits"]]


def cached(repo):
    with closing(sqlite3.connect(repo / ".kbhooks/local/vectors.db")) as database:
        return {halves for (halves,) in database.execute("select halves from vectors")}


@pytest.fixture
def store(repo):
    for record_id, title in NOTES.items():
        note(repo, record_id, title, body="")
    return repo


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    if not HAS_EXTRA:
        (pytest.fail if IN_CI else pytest.skip)("kbhooks[semantic] is not installed")
    folder = tmp_path_factory.mktemp("data")
    environment = REAL_ENVIRONMENT | {"XDG_DATA_HOME": str(folder), "HF_HOME": str(folder / "hub")}
    fetch = [sys.executable, "-m", "kbhooks", "model", "fetch"]
    subprocess.run(fetch, cwd=folder, env=environment, check=True, timeout=600)
    return folder


@pytest.fixture(scope="session")
def english_model(data_folder):
    """Another BERT, whose tokenizer is of another kind."""
    fetch = (
        "import sys, huggingface_hub as hub; "
        "[hub.hf_hub_download(sys.argv[1], name, local_dir='english') for name in sys.argv[2:]]"
    )
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    command = [sys.executable, "-c", fetch, "sentence-transformers/all-MiniLM-L6-v2", *files]
    environment = REAL_ENVIRONMENT | {"HF_HOME": str(data_folder / "hub")}
    subprocess.run(command, cwd=data_folder, env=environment, check=True, timeout=600)
    return data_folder / "english"


@pytest.fixture
def model(data_folder, monkeypatch):
    """The fetched model's folder. From here on, nothing may so much as look up a host."""
    tried = []
    monkeypatch.setenv("XDG_DATA_HOME", str(data_folder))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: tried.append(address))
    yield next((data_folder / "kbhooks/models").iterdir())
    assert tried == []


def test_without_a_model_find_uses_keywords_and_says_how_to_get_one(store):
    assert found(store, "invoice totals") == ["invoices"]
    assert "keywords only" in (line := store.kb("model", "status").out) and "kbhooks model fetch" in line
    assert "hint: kbhooks model fetch" in store.kb("model", "embed", code=1).err


def test_a_folder_that_the_config_names_is_not_used_until_it_is_allowed(store):
    store.write("models/mine/model.safetensors", "not a model")
    store.configure("semantic: {model: models/mine}\n")
    assert "kbhooks model allow" in store.kb("model", "status").out
    assert found(store, "invoice totals") == ["invoices"]
    assert not (store / ".kbhooks/local/errors.log").exists()


def test_only_a_folder_with_weights_can_be_allowed(store):
    assert "names no folder" in store.kb("model", "allow", code=1).err
    store.configure("semantic: {model: src}\n")
    assert "no model.safetensors" in store.kb("model", "allow", code=1).err


@pytest.mark.skipif(HAS_EXTRA, reason="kbhooks[semantic] is installed")
def test_fetch_without_the_extra_names_it(store):
    assert 'pip install ".[semantic]"' in store.kb("model", "fetch", code=1).err


@pytest.mark.e2e
class TestWithTheRealModel:
    @pytest.mark.parametrize("which", ["model", "english_model"])
    def test_the_vectors_are_those_of_transformers(self, request, which):
        import numpy

        texts = json.loads((ROOT / "fixtures/semantic/texts.json").read_bytes())
        expected = numpy.load(ROOT / f"fixtures/semantic/{which}.npy")
        encode = encoder.Encoder(str(request.getfixturevalue(which))).encode
        numpy.testing.assert_allclose(encode(texts), expected, rtol=0, atol=1e-5)
        # Alone, a text has no other text's pieces in its vocabulary.
        numpy.testing.assert_allclose([encode([text])[0] for text in texts], expected, rtol=0, atol=1e-5)

    def test_the_tokens_are_those_of_the_whole_vocabulary(self, model):
        from tokenizers import Tokenizer

        from kbhooks.recall.semantic.tokens import Tokens

        whole, tokens = Tokenizer.from_file(str(model / "tokenizer.json")), Tokens(str(model))
        for page in ("README.md", "docs/reference/semantic.md", "fixtures/semantic/texts.json"):
            lines = (ROOT / page).read_text("utf-8").splitlines()
            assert tokens.ids(lines) == [whole.encode(line).ids for line in lines]

    def test_find_understands_other_words_and_languages_and_the_hook_does_not(self, store, model):
        assert found(store, IN_RUSSIAN)[0] == "invoices"
        assert found(store, "手机上的头像图片方向不对")[0] == "photos"
        assert found(store, "my avatar picture is sideways on mobile")[0] == "photos"
        assert found(store, "a recipe for lemon cake") == []
        assert NOTES["invoices"] not in Agent(store).prompt(IN_RUSSIAN).text

    def test_it_works_with_no_record_and_with_one(self, repo, model):
        assert found(repo, IN_RUSSIAN) == []
        note(repo, "invoices", NOTES["invoices"], body="")
        assert found(repo, IN_RUSSIAN) == ["invoices"]
        assert not (repo / ".kbhooks/local/errors.log").exists()

    def test_filters_and_retirement_hold(self, store, model):
        assert found(store, IN_RUSSIAN, "--kind", "solution")[0] == "invoices"
        assert found(store, IN_RUSSIAN, "--kind", "decision") == []
        store.kb("retire", "invoices", "--reason", "Fixed.")
        assert "invoices" not in found(store, IN_RUSSIAN)

    def test_only_new_and_changed_records_are_embedded(self, store, model):
        assert "Embedded 4 records; 0 had" in store.kb("model", "embed").out
        note(store, "uploads", "Emails land in the spam folder", body="")
        assert "Embedded 1 record; 3 had" in store.kb("model", "embed").out
        assert len(cached(store)) == 4

    @pytest.mark.parametrize("change", [{"body": "So it goes."}, {"summary": "No."}, {"symptoms": ["A"]}])
    def test_a_change_under_the_same_title_is_embedded(self, store, model, change):
        store.kb("model", "embed")
        note(store, "uploads", NOTES["uploads"], **{"body": ""} | change)
        assert "Embedded 1 record; 3 had" in store.kb("model", "embed").out

    def test_a_cache_without_sources_is_kept_and_then_no_record_is_cut_again(self, store, model, monkeypatch):
        store.kb("model", "embed")
        with closing(sqlite3.connect(store / ".kbhooks/local/vectors.db")) as database:
            database.execute("drop table sources")
        monkeypatch.setattr(rank, "MOST_EMBEDDED_BY_FIND", 0)
        assert found(store, IN_RUSSIAN)[0] == "invoices"
        monkeypatch.delattr(passages, "running_text")
        assert found(store, IN_RUSSIAN)[0] == "invoices"

    def test_forget_erases_that_records_vectors_and_keeps_the_rest(self, store, model):
        store.kb("model", "embed")
        before = cached(store)
        store.kb("forget", "invoices")
        (erased,) = before - cached(store)
        assert erased[:64] not in (store / ".kbhooks/local/vectors.db").read_bytes()

    def test_a_corrupt_cache_is_rebuilt(self, store, model):
        store.write(".kbhooks/local/vectors.db", os.urandom(8192))
        assert found(store, IN_RUSSIAN)[0] == "invoices"
        assert len(cached(store)) == 4

    def test_it_works_where_the_cache_cannot_be_written(self, store, model):
        (store / ".kbhooks/local/vectors.db").mkdir(parents=True)
        assert found(store, IN_RUSSIAN)[0] == "invoices"

    def test_a_large_backlog_is_left_to_the_embed_command(self, store, model, monkeypatch):
        monkeypatch.setattr(rank, "MOST_EMBEDDED_BY_FIND", 3)
        assert found(store, IN_RUSSIAN) == []
        assert "kbhooks model embed" in store.read(".kbhooks/local/errors.log")

    def test_an_allowed_folder_is_used_and_off_is_off(self, store, model, monkeypatch):
        store.configure("semantic: {model: off}\n")
        assert found(store, IN_RUSSIAN) == []
        monkeypatch.delenv("XDG_DATA_HOME")
        store.configure(f"semantic:\n  model: {model}\n")
        assert found(store, IN_RUSSIAN) == []
        store.kb("model", "allow")
        assert found(store, IN_RUSSIAN)[0] == "invoices"

    def test_a_damaged_model_falls_back_to_keywords(self, store, model):
        store.write("models/mine/config.json", (model / "config.json").read_bytes())
        store.write("models/mine/model.safetensors", "not a model")
        store.configure("semantic: {model: models/mine}\n")
        assert "does not load" in store.kb("model", "allow", code=1).err
        assert found(store, "invoice totals") == ["invoices"]

    @pytest.mark.parametrize(
        ("change", "complaint"),
        [
            ({"model_type": "mpnet"}, "has model_type 'mpnet', and kbhooks runs only 'bert'"),
            ({"hidden_act": "relu"}, "has hidden_act 'relu'"),
            ({"num_hidden_layers": 13}, "does not load"),
        ],
    )
    def test_a_model_that_cannot_be_run_is_refused(self, store, model, change, complaint):
        store.write("mine/config.json", json.dumps(json.loads((model / "config.json").read_bytes()) | change))
        for name in ("tokenizer.json", "model.safetensors"):
            (store / "mine" / name).symlink_to(model / name)
        store.configure("semantic: {model: mine}\n")
        assert complaint in store.kb("model", "allow", code=1).err
        assert found(store, "invoice totals") == ["invoices"]

    def test_a_fetch_that_fails_leaves_no_half_model(self, store, data_folder):
        assert (
            "could not be fetched" in store.spawn("model", "fetch", code=1, env={"HF_HUB_OFFLINE": "1"}).err
        )
        assert store.kb("model", "status", "--json").json["folder"] is None
