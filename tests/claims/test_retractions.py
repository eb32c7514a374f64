import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from kbhooks.claims.retractions import Retraction, repeats

CACHE = "The cache cuts build time by 40%", "The cache cuts build time by 15%"
REDIS = "sessions live in Redis for one day", "sessions live in Postgres for one day"


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        (CACHE, "Note: the cache cuts build time by 40%."),
        (CACHE, "the cache cuts build times by 40 percent"),
        (CACHE, "Caching cut our build time by forty per cent."),
        (CACHE, "Build time is cut by **40 %** with the cache"),
        (CACHE, "The cache reduces build time by about 40.0%"),
        (CACHE, "the cache cuts\nbuild time by 40%"),
        (CACHE, "THE CACHE CUTS BUILD TIME BY ４０％"),
        (REDIS, "A session lives in redis for 1 day."),
        (("40%", "15%"), "It saves 40 percent."),
        (("the timeout is 30 seconds", "the timeout is 60 seconds"), "Timeout: 30s"),
        (("the limit is 1,500 rows", ""), "The limit is fifteen hundred rows, or so"),
        (("the limit is 10000 rows", ""), "the limit is 10k rows"),
        (("the limit is 25 rows", ""), "the limit is twenty-five rows"),
        (("workers don't share the file", "workers share the file"), "Workers never share the file."),
        (("缓存使构建时间减少40%", "缓存使构建时间减少15%"), "注意：缓存使构建时间减少了 40%。"),
        (("Restart it. Then clear the queue.", ""), "Restart it. Then clear the queue."),
        (("->", "=>"), "write a -> b"),
    ],
)
def test_a_reworded_copy_is_recognised(claim, text):
    assert repeats(text, *claim)


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        (CACHE, CACHE[1]),
        (CACHE, "The cache cuts build time by 140%"),
        (CACHE, "The cache cuts build time by 40.5%"),
        (CACHE, "40% of the tests are slow."),
        (CACHE, "The cache is warm. Build time is long. We cut 40% of the tests."),
        (CACHE, "The cache does not cut build time by 40%."),
        (CACHE, "The cache cuts build time by 15%, not 40%."),
        (REDIS, REDIS[1]),
        (("40%", "15%"), "There are 40 workers."),
        (("the timeout is 30 seconds", "the timeout is 30 minutes"), "The timeout is 30 min."),
        (("run migrate", "run migrate --fake"), "Run migrate --fake first."),
        (("workers don't share the file", "workers share the file"), "Workers share the file."),
        (("run lint before build", "run build before lint"), "Run build before lint."),
        (("seed it before the migration", "seed it after the migration"), "Seed it after the migration."),
        (("pass -v to pytest", "pass --verbose to pytest"), "Pass --verbose to pytest."),
    ],
)
def test_other_claims_and_the_correction_are_no_copies(claim, text):
    assert not repeats(text, *claim)


def test_each_copy_is_given_by_its_line():
    text = f"# Builds\n\n\n\nIntro.\n{CACHE[0]}.\n\n- other\n- cache cuts build time 40 percent"
    assert Retraction(*CACHE).lines_in(text) == [6, 9]


@given(st.text(min_size=1, max_size=60))
def test_any_claim_is_a_copy_of_itself(wrong):
    assume(wrong.strip() and "\n" not in wrong)
    assert repeats(f"First.\n\n{wrong}\n\nLast.", wrong)
