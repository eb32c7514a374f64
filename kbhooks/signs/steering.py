"""Whether a prompt corrects the agent, or states a wish that outlasts the task.

It runs on every prompt, so it has tables of phrases and compiles no pattern. A phrase is in lower case and
has no apostrophes. `^` is the start of the prompt, `,` that of a clause, and `*` any words.
"""

from __future__ import annotations

# People correct first and explain afterwards. What comes later is mostly a task's details, or pasted.
_READ_CHARS = 400
_GAP_CHARS = 70

_WISHES = (
    ", never|, always|, we never|, we always|you should never|you should always|you must never"
    "|you must always|to always|to never|, dont ever|, do not ever|, remember that|, remember ,"
    "|, remember this|, remember we|, remember i|, keep in mind|from now on|from here on|going forward"
    "|, in the future|, in future|, next time|for future reference|as a rule|, i prefer|, we prefer"
    "|, every time you|, whenever you|, we dont use|, we do not use"
    "|ab jetzt|ab sofort|von nun an|in zukunft|merk dir|merke dir|, niemals|, bitte immer|, bitte nie"
    "|désormais|dorénavant|à partir de maintenant|à lavenir|souviens-toi|retiens que|, ne * jamais"
    "|de agora em diante|a partir de agora|lembre-se|, nunca|, sempre|a partir de ahora|recuerda que"
    "|запомни|впредь|отныне|с этого момента|, никогда не|, всегда"
    "|, 记 住|请 记 住|从 现 在 开 始|以 后 都|以 后 不 要|以 后 请|永 远 不 要"
    "|今 後 は|こ れ か ら は|覚 え て お い て"
)
_CORRECTIONS = (
    "^ no ,|^ nope ,|^ nah ,|^ wrong ,|^ no no|^ no dont|^ no do not|^ no use|^ no we|^ no not|^ no you"
    "|^ no i mean|, i meant|i was talking about|i told you|i already told you|i just told you|, i said"
    "|i already said|i just said|, i asked you|, i asked for|i didnt ask|i did not ask|, not like that"
    "|thats wrong|that is wrong|this is wrong|that was wrong|, its wrong|thats incorrect|that is incorrect"
    "|this is incorrect|thats not right|that is not right|this is not right|thats not correct"
    "|that is not correct|this is not correct|thats not how|that is not how|this is not how|not what i"
    "|you forgot|you broke|, you missed|, you keep|you ignored|you misunderstood|you shouldnt have"
    "|you should not have|you were supposed|got this wrong|got it wrong|got that wrong"
    "|^ nein ,|das ist falsch|^ non ,|cest faux|^ não ,|está errado|^ нет ,|это неправильно|я же сказал"
    "|^ 不 对|^ 不 是|^ 違 う|^ ち が う|^ 違 い ま す"
)
# An instruction at the start of a session, and a correction once the agent has done something.
_AFTER_WORK = (
    "^ dont|^ do not|^ stop ,|^ stop using|^ stop adding|^ stop doing|^ undo that|^ revert that"
    "|^ use * instead|^ use * , not|^ it should not|^ it shouldnt|, you should have"
    "|, why did you|, wrong file|, wrong branch|, wrong folder|, wrong one"
)
# These only look like the phrases above. Most of those with "no" decline what the agent offered.
_HARMLESS = (
    "never mind|never seen|never heard|never got|never had|never been|always the|dont worry|do not worry"
    "|dont know|dont think|dont see|dont mind|dont care|dont bother|dont forget|do not forget|dont we"
    "|dont you|no , thanks|no , thank you|no , thats all|no , thats it|no , thats fine|no , its fine"
    "|no , thats ok|no , its ok|no , go ahead|no , lets|no , not yet|no , not now|no , no need|no , skip"
    "|no , leave it|no , all good|no , looks good|no , continue|no , just|no worries|nein , danke|non , merci"
    "|não , obrigado|não , obrigada|нет , спасибо"
)
# At the start of a clause these change nothing.
_FILLERS = "ok okay oh ah hm hmm sorry please pls and but also so well wait actually again"
_MARKS = {ord(mark): " , " for mark in ",;:—–，、：；。！"} | {ord(mark): None for mark in "'’*"}


def is_correction(prompt: str, *, after_work: bool) -> bool:
    """`after_work` says that the agent has already made tool calls in this session."""
    form = _form(prompt[:_READ_CHARS])
    return _has(form, _WISHES) or _has(form, _CORRECTIONS) or (after_work and _has(form, _AFTER_WORK))


def is_wish(sentence: str) -> bool:
    return _has(_form(sentence), _WISHES)


def sentences(prompt: str) -> list[str]:
    """The sentences outside code fences and quotations."""
    found = []
    for line in "\n".join(prompt.split("```")[::2]).splitlines():
        if not line.startswith((">", "    ", "\t")):
            for mark in ".!?":
                line = line.replace(f"{mark} ", f"{mark}\n")
            found += [one.strip() for one in line.split("\n") if one.strip()]
    return found


def _has(form: str, phrases: str) -> bool:
    for phrase in phrases.split("|"):
        first, _, last = phrase.partition(" * ")
        at = 0 if form.startswith(f" , {first[2:]} ") and first[0] == "^" else form.find(f" {first} ")
        if at >= 0 and (not last or f" {last} " in form[at : at + _GAP_CHARS]):
            return True
    return False


def _form(prompt: str) -> str:
    """The prompt as the tables would write it."""
    text = " , ".join(one.rstrip(".!?") for one in sentences(prompt))
    text = text.lower().translate(_MARKS).replace(" - ", " , ")
    if not text.isascii():
        text = "".join(f" {letter} " if letter > "\u2e7f" else letter for letter in text)
    words, fillers = [","], _FILLERS.split()
    for word in text.split():
        if words[-1] != "," or (word != "," and word not in fillers):
            words.append(word)
    form = f" {' '.join(words)} "
    for phrase in _HARMLESS.split("|"):
        form = form.replace(f" {phrase} ", " _ ")
    return form
