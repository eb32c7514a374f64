import pytest

from kbhooks.signs.steering import is_correction, what_corrects

AT_ANY_TIME = [
    "No, use pnpm here.",
    "No. The port is 8080",
    "no we never commit generated files",
    "oh no I mean the other table",
    "That’s wrong: the port is 8080",
    "I told you to leave the tests alone",
    "The page loads. But you forgot the migration",
    "Remember that staging has no Redis",
    "from now on, answer briefly",
    "Add a page. And please NEVER push to main",
    "Add a page\r\n- always run the linter first",
    "You broke the build. error: no such file",
    "In the future, please ask first",
    "no it belongs in the footer",
    "That's not the table I had in mind",
    "In this repo we use squash merges",
    "Add a page, we only use named exports",
    "Not quite, the header comes first",
    "You didn't run the linter",
    "you're looking at the wrong branch",
    "Like I said, keep the old name",
    "Nein, nimm pnpm",
    "Ab jetzt bitte mit Tests",
    "Non, utilise pnpm",
    "Ne pousse jamais sur main",
    "Não, use pnpm",
    "Нет, используй pnpm",
    "Запомни: тесты идут через make",
    "不对，应该用 pnpm",
    "请记住用pnpm",
    "違う、pnpmを使って",
    "今後はpnpmを使って",
]
ONLY_AFTER_WORK = [
    "Don't edit the lock file by hand",
    "please dont touch the schema",
    "Use the fixture instead",
    "Actually, use tabs, not spaces",
    "Why did you delete the test?",
    "wrong branch",
    "Stop asking me before each edit",
    "We shouldn't mock the database",
    "can you revert that?",
]
NEVER = [
    "",
    "no",
    "No problem, carry on",
    "No, thanks",
    "Not quite sure why it is slow",
    "In this repo we have two services",
    "no keep going",
    "Add a page, you shouldn't need a migration",
    "no its fine",
    "no idea, try it",
    "What if the disk is slow, we always retry?",
    "No. Let's do the second one",
    "Nein, danke",
    "No-one uses this page, so add a redirect",
    "Never mind the style, add a page",
    "Now add a test. Don't change the docs",
    "Don't worry about the docs",
    "Don't we need a migration?",
    "I don't know why the build is slow",
    "Do you remember that flag's name?",
    "The job never ends, and the page is always empty",
    "It starts, never finishes, and always failed before",
    "I prefer the second layout",
    "In the future we may add a cache",
    "Implement the following plan:\nNever call the API twice.",
    "It prints a.c:3: error: you forgot a semicolon",
    "# Checklist\n- Always tag the release",
    "Stop the server and run the tests",
    "Actually, add a page first",
    "Can we use a map instead?",
    "What does this mean?\n```\nerror: you forgot a semicolon\n```",
    "> Never call this twice\nwhere is that from?",
]


@pytest.mark.parametrize("prompt", AT_ANY_TIME + ONLY_AFTER_WORK + NEVER)
def test_a_correction_or_a_wish_is_told_from_other_prompts(prompt):
    assert is_correction(prompt, after_work=False) == (prompt in AT_ANY_TIME)
    assert is_correction(prompt, after_work=True) == (prompt not in NEVER)


@pytest.mark.parametrize(
    ("task", "kept"),
    [
        ("Add a page. Don't hurry. ", "From now on use pnpm for installs. It is faster."),
        ("Add a page. ", "Staging has no Redis. Remember this."),
        ("", "Use the fixture. It is there for that, not for show."),
        ("", "No. The port is 8080"),
    ],
)
def test_the_task_before_a_correction_is_left_out(task, kept):
    assert what_corrects(task + kept) == kept
