"""Whether a prompt corrects the agent, or states a wish that outlasts the task.

It runs on every prompt, so it has tables of phrases and compiles no pattern. A phrase is in lower case and
has no apostrophes. `^` is the start of the prompt, `,` that of a clause, and `*` any words.
"""

from __future__ import annotations

from kbhooks.runtimes.injected import own_words

# People correct first and explain afterwards. What comes later is mostly a task's details, or pasted.
_READ_CHARS = 800
_FEW_WORDS = 4
# How the lines of a document, a saved prompt or a terminal open, and what those of a log hold.
_PASTED = (*"#<|{[❯$%•⏺●⎿", "---", "===", "@@", "diff --git", "traceback (", "npm err", "you are a")
_LOGGED = ("error: ", "warning: ", "fatal: ", "hint: ", "  error  ", "  warning  ")

_WISHES = (
    ", never|, always|^ we never|^ we always|you should never|you should always|you must never"
    "|you must always|you to always|you to never|sure to always|sure you always|, dont ever|, do not ever"
    "|, remember that|, remember ,|, remember this|, remember we|, remember i|, remember to always"
    "|, keep in mind|from now on|from here on|, going forward|for future reference|, as a rule"
    "|, in the future|, in future|, next time|, i prefer|, we prefer|every time you|whenever you"
    "|, we dont use|, we do not use"
    "|, we always use|, we never use|, we only use|, we no longer use|, we should never|, we should always"
    "|, we must never|, we must always|, i always want|, i never want|, for the future|, as a general rule"
    "|, general rule|, rule of thumb|our convention is|, the convention is|, the convention here"
    "|, house rule|in this repo we use|in this project we use|in this repo we never|in this project we never"
    "|in this repo we always|in this project we always|, any time you|, anytime you|, each time you"
    "|, remember for|, note for the future|, make it a habit|, dont do that again|, dont do this again"
    "|, do not do that again|, i dont ever want"
    "|ab jetzt|ab sofort|von nun an|in zukunft|merk dir|merke dir|, niemals|, bitte immer|, bitte nie"
    "|désormais|dorénavant|à partir de maintenant|à lavenir|souviens-toi|retiens que|, ne * jamais"
    "|de agora em diante|a partir de agora|lembre-se|, nunca|, sempre|a partir de ahora|recuerda que"
    "|запомни|впредь|отныне|с этого момента|, никогда не|, всегда"
    "|, 记 住|请 记 住|从 现 在 开 始|以 后 都|以 后 不 要|以 后 请|永 远 不 要"
    "|今 後 は|こ れ か ら は|覚 え て お い て"
)
_CORRECTIONS = (
    "^ no ,|^ nope ,|^ nah ,|^ na ,|^ wrong ,|^ no no|^ no wait|^ no dont|^ no do not|^ no use|^ no not"
    "|^ no i|^ no you|^ no we|^ no it|^ no its|^ no this|^ no thats|^ no they|^ no theyre|^ no the"
    "|, i meant|i was talking about|i was referring to|im referring to|i told you|i already told you"
    "|i just told you|, i said|i already said|i just said|, i asked you|, i asked for|i didnt ask"
    "|i did not ask|i dont want you to|, not like that|not what i|got this wrong|got it wrong|got that wrong"
    "|thats wrong|that is wrong|this is wrong|that was wrong|, its wrong|thats incorrect|that is incorrect"
    "|this is incorrect|thats not right|that is not right|this is not right|thats not correct"
    "|that is not correct|this is not correct|thats not how|that is not how|this is not how|, thats not the"
    "|you forgot|you broke|, you missed|, you keep|you ignored|you misunderstood|you shouldnt have"
    "|you should not have|you were supposed|reverted your"
    "|^ no remove|^ no put|^ no only|^ not quite|^ not exactly|^ not that ,|^ not that one|^ not this one"
    "|^ not there|^ incorrect ,|, what i meant|, as i said|, like i said|, as i told|i never said"
    "|i never asked|i didnt say|i did not say|i didnt mean|i did not mean|i didnt tell you|i didnt want you"
    "|i do not want you to|i only asked|how many times do i|youre wrong|you are wrong|youre mistaken"
    "|thats not true|that is not true|that isnt right|that isnt what|this isnt right|this isnt what"
    "|that isnt how|this isnt how|not how we|thats the wrong|that is the wrong|this is the wrong"
    "|, you used the wrong|, you edited the wrong|, you changed the wrong|youre in the wrong"
    "|youre on the wrong|youre using the wrong|youre looking at the wrong|, you didnt|, you did not"
    "|, you still havent|, you still didnt|, you skipped|, you overwrote|, you misread|you werent supposed"
    "|youre not supposed|you are not supposed|youre supposed to|you are supposed to|revert your|undo your"
    "|^ nein ,|das ist falsch|^ non ,|cest faux|^ não ,|está errado|^ нет ,|это неправильно|я же сказал"
    "|^ 不 对|^ 不 是|^ 違 う|^ ち が う|^ 違 い ま す"
)
# An instruction at the start of a session, and a correction once the agent has done something.
_AFTER_WORK = (
    "^ dont|^ do not|^ stop ,|^ stop using|^ stop adding|^ stop doing|^ undo that|^ revert that"
    "|^ use * instead|^ use * , not|^ it should not|^ it shouldnt|, you should have"
    "|, why did you|, why are you|, wrong file|, wrong branch|, wrong folder|, wrong one|, put it back"
    "|, change it back|, i dont want that|, i dont want this|, i dont like that|, i dont like how"
    "|^ we dont want|^ we do not want|^ we should not|^ we shouldnt|^ that should not|^ that shouldnt"
    "|^ this should not|^ this shouldnt|^ you should not|^ you shouldnt|, you cant just|, why didnt you"
    "|, why would you|, undo this|, revert this|can you revert|can you undo|, stop running|, stop changing"
    "|, stop asking|, stop making|, stop creating|, stop trying|, stop writing|, stop committing"
    "|, stop pushing|, wrong directory|, wrong repo|, wrong place|, wrong approach"
)
# These only look like the phrases above. Most of those with "no" decline what the agent offered.
_HARMLESS = (
    "never mind|never seen|never heard|never got|never had|never been|always the|dont worry|do not worry"
    "|dont know|dont think|dont see|dont mind|dont care|dont bother|dont forget|do not forget|dont we"
    "|dont you|no , thanks|no , thank you|no , thats all|no , thats it|no , thats fine|no , its fine"
    "|no , thats ok|no , its ok|no , go ahead|no , lets|no , not yet|no , not now|no , no need|no , skip"
    "|no , leave it|no , all good|no , looks good|no , continue|no , just|no worries|nein , danke|non , merci"
    "|no its fine|no its ok|no thats fine|no thats ok|no thats all|no i think|no i can|no , ill"
    "|no not yet|no we can|no you can|whenever you want|whenever you like|whenever you are|whenever youre"
    "|i prefer option|i prefer the|i prefer this|i prefer that|you keep going"
    "|not quite sure|not exactly sure|you didnt have to"
    "|future we|future , we|future i|future , i|future it|future , it|future this|future the"
    "|não , obrigado|não , obrigada|нет , спасибо"
)
# At the start of a clause these change nothing.
_FILLERS = "ok okay oh ah hm hmm sorry please pls and but also so well wait actually again"
_MARKS = {ord(mark): " , " for mark in ",;:—–，、：；。！"} | {ord(mark): None for mark in "'’*"}


def is_correction(prompt: str, *, after_work: bool) -> bool:
    """`after_work` says that the agent has already made tool calls in this session."""
    form = _form(typed(prompt))
    return _has(form, _WISHES) or _has(form, _CORRECTIONS) or (after_work and _has(form, _AFTER_WORK))


def what_corrects(prompt: str) -> str:
    """Without the task that may stand before it. A few words, such as "remember this", point back."""
    said = sentences(typed(prompt))
    # Only the first is the start of the prompt.
    forms = (_form(f"{'_ , ' * bool(at)}{one}") for at, one in enumerate(said))
    tables = f"{_WISHES}|{_CORRECTIONS}|{_AFTER_WORK}"
    first = next((at for at, form in enumerate(forms) if _has(form, tables)), 0)
    return " ".join(said[first - (first > 0 and len(said[first].split()) <= _FEW_WORDS) :])


def is_wish(sentence: str) -> bool:
    return _has(_form(sentence), _WISHES)


def typed(prompt: str) -> str:
    """The prompt's opening, without quotations and up to the first line that was pasted."""
    lines: list[str] = []
    for line in "\n".join(own_words(prompt)[:_READ_CHARS].split("```")[::2]).splitlines():
        lower = line.lstrip().lower()
        # A log's line often opens with its year.
        if lower.startswith(_PASTED) or lower[:4].isdigit():
            break
        if marks := [at for mark in _LOGGED if (at := lower.find(mark)) >= 0]:
            return "\n".join([*lines, line.lstrip()[: min(marks)]])
        if not line.startswith((">", "    ", "\t")):
            lines.append(line)
    return "\n".join(lines)


def sentences(text: str) -> list[str]:
    for mark in (". ", "! ", "? ", "。"):
        text = text.replace(mark, f"{mark}\n")
    return [line.strip().lstrip("-* ") for line in text.splitlines() if line.strip("-* \t")]


def _has(form: str, table: str) -> bool:
    phrases = _phrases(table)
    with_gaps = (phrase.split("*") for phrase in phrases if "*" in phrase)
    return any(map(form.__contains__, phrases)) or any(one in form and two in form for one, two in with_gaps)


def _phrases(table: str) -> list[str]:
    """With a space at each end, so that only whole words match."""
    return f" {table.replace('|', ' | ')} ".split("|")


def _form(prompt: str) -> str:
    """The prompt as the tables would write it."""
    text = " , ".join(one.rstrip(".!?") for one in sentences(prompt))
    text = text.lower().translate(_MARKS).replace(" - ", " , ")
    if not text.isascii():
        text = "".join(f" {letter} " if letter > "\u2e7f" else letter for letter in text)
    words, fillers = [","], _FILLERS.split()
    for word in text.split():
        # "Never returns" and "always failed" describe.
        if words[-1] in ("never", "always") and word.endswith(("s", "ed")) and word[-2:] not in ("ss", "us"):
            words[-1] = "_"
        if words[-1] != "," or (word != "," and word not in fillers):
            words.append(word)
    form = f" {' '.join(words)} "
    for phrase in filter(form.__contains__, _phrases(_HARMLESS)):
        form = form.replace(phrase, " _ ")
    return f" ^{form[2:]}{form}"
