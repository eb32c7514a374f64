"""The instructions in a prompt that may outlast its task, and how alike two of them are."""

import re
from dataclasses import dataclass

from kbhooks.core.secrets.scanner import MASKED_CHARS, mask_secrets
from kbhooks.core.stems import stem
from kbhooks.recall.terms import Analyzer
from kbhooks.runtimes.injected import own_words
from kbhooks.signs.steering import is_correction, is_wish, sentences, typed

_MOST_WORDS = 12

_LEAD_IN = r"(?:\W|(?:ok|okay|yes|no|and|but|so|also|now|just|please|actually)\b)*+"
_ASKING = re.compile(rf"(?i){_LEAD_IN}(?:can|could|would|will) (?:you|u)\b")
_QUESTION = re.compile(rf"(?i){_LEAD_IN}(?:what|why|how|where|who|which|is|are|was|did|does|i wonder)\b")
_REPORT = re.compile(rf"(?i){_LEAD_IN}(?:it|its|the|this|that|thats|there|my|still|i(?! want| like| need))\b")
_STATE = re.compile(r"(?i)^(?!.*\b(?:sure|if|when|that)\b).*\b(?:is|are|was|were)\b")
_CODE = re.compile(r"`[^`]*`")
_NOT_PROSE = re.compile(r"://|[]:{}|=@[]")
_CONDITION = re.compile(rf"(?i){_LEAD_IN}(?:before|after|when|whenever|once|if)\b")
_NEXT_CLAUSE = re.compile(
    r"(?i)(?:[,;] (?:and |then )*+| and (?:then )?| then )(?!not |instead|be(?:cause|fore))"
)
# What makes a correction a rule, and what ties a sentence to its moment.
_RULE = re.compile(
    rf"(?i)(?:^|[,;:—]){_LEAD_IN}(?:we |you )?(?:should |must |only )?"
    r"(?:use|never|always|(?:don'?t|do not)(?! care| know| need| have| think| worry)|stop \w+ing)\b"
    r"|\b(?:told you|you forgot|you keep|nimm|nutze|benutze|verwende|utilise|usa|используй)\b|用|使|不要"
)
_MOMENT = re.compile(r"(?i)\b(?:it|that|this|these|those|them|other|one|yet|now|option|let'?s)\b")
# What says how to work, and not only what to do.
_MANNER = re.compile(r"(?i)\b(?:before|after|first|prior|each|every|without|make sure|as you go)\b")
_ORDER = re.compile(r"(?i)\b(?:before|first|prior|ahead of|without)\b")
_NEGATION = re.compile(r"(?i)\b(?:never|don'?t(?! forget)|do not(?! forget)|stop|without)\b")

# These add nothing to an instruction.
_PADDING = """
    make sure ensure remember forget forgot told tell said never always need keep mind future forward
    next time give actually sorry hey stop prior first run execute pass wait
"""
# A go-ahead, or a report that something fails, has no other words than these.
_ROUTINE = """
    commit push pull pr request open create merge rebase squash amend stash stage branch main master origin
    remote latest new recent current change work ship continue proceed resume carry ahead start implement
    plan fix apply add update try retry check look take review test build fail error issue problem bug broken
    good great fine nice cool perfect sound right wrong code file step phase task option finish
    comment address ci conflict resolve switch checkout back revert undo explain show help think see
"""


@dataclass(frozen=True)
class Instruction:
    text: str
    words: frozenset[str]
    # Its words that are not routine.
    topic: frozenset[str]
    forbids: bool
    # In how many sessions it must be said to be worth keeping.
    sessions_needed: int

    def likeness(self, other: "Instruction") -> float:
        """The share of their words that both have, in which those of the topic count double."""
        shared = self.words & other.words
        whole = len(self.words) + len(other.words) + len(self.topic) + len(other.topic)
        alike = 2 * len(shared) + len(shared & self.topic) + len(shared & other.topic)
        return alike / whole if self.forbids == other.forbids else 0


def instructions_in(prompt: str, *, after_work: bool, interrupts: bool) -> list[Instruction]:
    # Masked before it is cut up, or a piece of a secret would not be known for one.
    text = typed(mask_secrets(own_words(prompt)[:MASKED_CHARS])).replace("’", "'")
    corrects = interrupts or is_correction(text, after_work=after_work)
    found: list[tuple[str, int]] = []
    for sentence in sentences(text):
        if _QUESTION.match(sentence) or (sentence.endswith("?") and not _ASKING.match(sentence)):
            continue
        if is_wish(sentence):
            found.append((sentence, 1))
        elif corrects and _RULE.search(sentence):
            is_passing = _MOMENT.search(sentence) or _words(sentence) <= _PADDING_WORDS | _ROUTINE_WORDS
            found.append((sentence, 2 if is_passing else 1))
        elif not _NOT_PROSE.search(_CODE.sub("", sentence)):
            # An instruction is often tacked on to a task. A condition stays with what follows it.
            clauses = [sentence] if _CONDITION.match(sentence) else _NEXT_CLAUSE.split(sentence)
            found += [(one, 2 if _MANNER.search(one) else 3) for one in clauses if _asks(one)]
    return [instruction for one in found if (instruction := _instruction(*one))]


def _asks(clause: str) -> bool:
    """False for one that only tells how things are."""
    return not (_REPORT.match(clause) or _STATE.match(clause))


def _instruction(text: str, sessions_needed: int) -> Instruction | None:
    words = _words(text) - _PADDING_WORDS
    forbids = len(_NEGATION.findall(text)) % 2 == 1
    topic = frozenset(word for word in words - _ROUTINE_WORDS if not word.isdigit())
    # "Never push" and "test before you commit" are more than go-aheads.
    is_ordered = bool(_ORDER.search(text))
    if not topic and (sessions_needed == 1 or forbids or (is_ordered and len(words) > 1)):
        topic = words
    words |= {"before"} if is_ordered else set()
    if not topic or (sessions_needed > 1 and not 2 <= len(words) + forbids <= _MOST_WORDS):
        return None
    return Instruction(text, words, topic, forbids, sessions_needed)


def _words(text: str) -> frozenset[str]:
    """The stemmer leaves "linter" apart from "lint", and "formatter" from "format"."""
    terms = Analyzer().terms(text.replace("'", "")).split()
    return frozenset(stem(f"{term[:-2]}ing") if term[4:].endswith("er") else term for term in terms)


_PADDING_WORDS, _ROUTINE_WORDS = _words(_PADDING), _words(_ROUTINE)
