from kbhooks.labels import proofs

VALUE = "w3Hq9ZkT5nRb"
FILE = "kb/solutions/signing.md"


def failing(repo, title="Signing"):
    repo.write("build/env", f"SIGNING={VALUE}\n")
    record_id = repo.add(title, "--distinct", "--proof", "grep SIGNING build/env && ! grep -q OFF build/env")
    repo.write("build/env", f"SIGNING={VALUE}\nOFF\n")
    assert VALUE in repo.kb("verify", record_id, code=1).out
    return record_id


def kept(repo):
    return [path for path in repo.path.rglob("*") if path.is_file() and VALUE.encode() in path.read_bytes()]


def test_a_passing_proofs_output_is_kept_nowhere(repo):
    repo.write("build/env", f"SIGNING={VALUE}\n")
    shown = repo.kb("show", repo.add("Signing", "--proof", "grep SIGNING build/env"), "--json").json
    assert (shown["label"], shown["proof"]["output"]) == ("verified", "")
    assert kept(repo) == [repo / "build/env"]


def test_a_failure_is_shown_on_this_machine_and_never_committed(repo):
    record_id = failing(repo)
    assert f"output: SIGNING={VALUE}" in repo.kb("show", record_id).out
    repo.commit()
    assert "exit: 1" in repo.read(FILE) and VALUE not in repo.git("log", "-p", "--all")
    repo.write("build/env", "SIGNING=1\n")
    repo.kb("verify")
    assert kept(repo) == []


def test_the_output_of_another_run_is_not_shown(repo):
    record_id = failing(repo)
    repo.write(FILE, repo.read(FILE).replace("seal: ", "seal: a").replace("a'", "'a"))
    assert repo.kb("show", record_id, "--json").json["proof"]["output"] == ""


def test_only_so_many_failures_are_kept(repo, monkeypatch):
    monkeypatch.setattr(proofs, "_KEPT_FAILURES", 2)
    for title in ("One", "Two", "Three"):
        failing(repo, title)
    assert len(list((repo / ".kbhooks/local/proofs").iterdir())) == 2


def test_a_record_that_holds_output_keeps_its_label_and_loses_the_output_when_verified(repo):
    record_id = repo.add("Signing", "--proof", "test -f README.md")
    without = repo.read(FILE)
    repo.write(FILE, without.replace("exit: 0,", "exit: 0, output: 4 passed,"))
    shown = repo.kb("show", record_id, "--json").json
    assert (shown["label"], shown["proof"]["output"]) == ("verified", "4 passed")
    repo.kb("verify")
    assert repo.read(FILE) == without
