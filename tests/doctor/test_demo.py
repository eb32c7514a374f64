def test_the_demo_shows_the_three_hooks_and_leaves_nothing_behind(plain_repo, home, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    out = plain_repo.spawn("demo", env={"TMPDIR": str(scratch), "CI": "true"}).out
    for expected in ("[verified", "is in the shared checkout", "before you stop", "The stop is released"):
        assert expected in out
    assert list(scratch.iterdir()) == []
    assert [path.name for path in home.iterdir()] == [".gitconfig"]
    assert plain_repo.git("status", "--porcelain", "--ignored") == ""
