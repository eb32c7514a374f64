"""What is known of words before any note is read. The lists are model-written."""

from __future__ import annotations

from kbhooks.core.stems import stem

# The most that a term can weigh. Rarity beyond this says more about the store's size than about the term.
TELLING = 4.5
_COMMON_WEIGHT = 1.5
EVERYDAY = 0.7

# Never indexed, and never searched for.
STOP_WORDS = frozenset(
    """
    a about above after again against all almost along already also although always am an and another any
    anybody anyone anything anyway are aren around as at be because been before being below between both but
    by can cannot cant could couldn did didn didnt do does doesn doesnt doing don done dont down during each
    either else enough etc even ever every everyone everything few for from further get gets getting go goes
    going gone got had hadn has hasn have haven having he her here hers him his how however if im in instead
    into is isn isnt it its itself ive just least less let lets like ll many may maybe me might mine more
    most much must my myself neither no nobody none nor not nothing now of off oh ok okay on once one ones
    only onto or other others our ours ourselves out over own per perhaps please pls quite rather re really
    same shall she should shouldn since so some somebody somehow someone something sometimes somewhere still
    such than thank thanks that the their theirs them themselves then there these they thing things this
    those though through thus to too under unless until up upon us use used uses using ve very via want
    wanted wants was wasn we well were weren what whatever when whenever where whether which while who whom
    whose why will with within without won wont would wouldn yeah yep yes yet you your yours yourself
    """.split()  # noqa: SIM905
)


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


# Words that any conversation about code is full of, and the small words of some other languages.
_EVERYDAY = _stems(
    """
    aber actually add agree ahead al answer ao ask au auch auf avec back bad best better big bit bitte break
    bring broken bug call care case ce change check code com como con continue cool correct create cuando
    current da dan dank danke dans das day de del dem den der des die difference different dos du easy ein
    eine einen el em en end error es est esta esto et exact exactly example explain fail failure fair far
    feel file fill find fine finish first fix follow function fur give good gracias great happen hard hay
    hello help hey hi ich idea il isso issue ist je kann keep kind know la las last later le leave les line
    little lo long look los lot made mais make mas mean merci minute miss mit morning move muy na nach name
    nao ne need never new next nice nicht noch nous number obrigado oder old open os para part pas pass
    people perfect pero place point por porque possible pour pretty probably problem proceed project put que
    question qui read ready real right run said say se second see seem send set show si sich side sie simple
    sin sind small sorry sound start step stop su sur sure take talk tell test think thought three time today
    told tomorrow try turn two um uma un una und understand une update value von vous wait warum way week
    wenn wie wir wird work write wrong wrote yesterday zu без бы был была было вот все вы где да давай для до
    его если есть еще же за из или как когда ли мне можно мы на над не нет но ну нужно он она они от по
    пожалуйста после почему при спасибо так там то только ты уже что чтобы это этот
    """
)
# Words of programming at large, and of working life.
_COMMON = _stems(
    """
    access account action allow api app application apply argument array avoid base block body branch build
    button class clean clear click client close column command comment commit component config content copy
    count data date default define definition delete describe detail diff directory doc document early edit
    email empty except exception expect fast feature field folder form format full general generate git
    handle high impl implement import include input install instance item js key large level library link
    list load local log main manage match meet merge message method mode module month night note notice
    object option order output package page path plan print process program push py reason recent refactor
    remove rename replace repo report request require response result return review rule save screen script
    search server service share short single size slow source src state status stay store string summary
    support switch system table task team text tool top traceback ts type user variable version view whole
    word year
    agent bash checkout ci cli clone cmd com concern conflict console context cover debug dev
    element entry env execute exist exit extract fetch flag gh github head host http https hub info interface
    internal json latest logic md origin pr prompt provide pull rebase ref remote repository root
    scope section separate session shell spec struct sub success suggest tag target tmp tsx url util
    validate verify warn warning web www
    """
)
# Chinese characters that do the work of grammar.
_PARTICLES = frozenset("的了吗呢吧啊是我你他她它们这那个么怎什请帮把被在和就都也还很好不没有要一下谢继续")


def general_weight(term: str) -> float:
    """How much a term can tell at most, even where few notes have it."""
    if term in _EVERYDAY or (not term.isascii() and _is_grammar(term)):
        return EVERYDAY
    return _COMMON_WEIGHT if term in _COMMON or (len(term) != 3 and term.isdecimal()) else TELLING


def _is_grammar(pair: str) -> bool:
    """In Japanese, endings and particles are what is written in hiragana."""
    return any(character in _PARTICLES or "ぁ" <= character <= "ゟ" for character in pair)
