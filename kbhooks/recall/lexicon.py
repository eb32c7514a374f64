"""What is known of words before any note is read. The lists are model-written.

The lists of stems have a space on both sides of each: a hook searches a text faster than it builds a set.
"""

from __future__ import annotations

# The most that a term can weigh. Rarity beyond this says more about the store's size than about the term.
TELLING = 4.5
_COMMON_WEIGHT = 3.0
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
# Stems that any conversation about code is full of, and the small words of some other languages.
_EVERYDAY = (
    " aber actual add agre ahead al answer ao ask au auch auf avec back bad best better big bit bitt break "
    "bring broken bug cal car cas ce chang check cod com como con continu cool correct creat cuando "
    "current da dan dank das day de del dem den der des die different dos du easi ein einen el em en end "
    "error es est esta esto et exact exampl explain fail fair far feel fil fin find finish first fix "
    "follow funct fur giv good gracia great happen hard hay hello help hey hi ich idea il isso issu ist "
    "je kan keep kind know la las last later le leav les lin littl lo long look los lot mad mai mak mas "
    "mean merci minut mis mit morn mov muy na nach nam nao ne need never new next nic nicht noch nous "
    "number obrigado oder old open os para part pas peopl perfect pero plac point por porqu possibl pour "
    "pretti probab problem proceed project put que quest qui read readi real right run said say se second "
    "see seem send set show si sich sid sie simpl sin sind smal sorri sound start step stop su sur tak "
    "talk tel test think thought thre tim todai told tomorrow try turn two um uma un una und understand "
    "une updat valu von vous wait warum way week wen wie wir wird work writ wrong wrot yesterdai zu без "
    "бы был вот все вы где да дав для до его есл ест еще же за из или как когд ли мне можн мы на над не "
    "нет но ну нужн он она они от по пожалуйст посл почем при спасиб так там то тольк ты уже что чтоб это "
    "этот "
)
# Stems of programming at large, and of working life.
_COMMON = (
    " acces account action allow api app appli argu arrai avoid bas block bodi branch build button clas "
    "clean clear click client clos column command comment commit component config content copi count dat "
    "data default defin delet describ detail dif directori doc docu earli edit email empti except expect "
    "fast feat field folder form format ful general generat git handl high impl import includ input "
    "instal instanc item js key larg level librari link list load local log main manag match meet merg "
    "messag method mod modul month night not notic object option order output packag pag path plan print "
    "proces program push py reason recent refactor remov renam replac repo report request requir respons "
    "result return review rul sav screen script search server servic shar short singl siz slow sourc src "
    "stai stat status stor string summari support switch system tabl task team text tool top traceback ts "
    "typ user variabl version view whol word year "
)
# Chinese characters that do the work of grammar.
_PARTICLES = frozenset("的了吗呢吧啊是我你他她它们这那个么怎什请帮把被在和就都也还很好不没有要一下谢继续")


def general_weight(term: str) -> float:
    """How much a term can tell at most, even where few notes have it."""
    spaced = f" {term} "
    if spaced in _EVERYDAY or (not term.isascii() and _is_grammar(term)):
        return EVERYDAY
    return _COMMON_WEIGHT if spaced in _COMMON or (len(term) < 3 and term.isdecimal()) else TELLING


def _is_grammar(pair: str) -> bool:
    """In Japanese, endings and particles are what is written in hiragana."""
    return any(character in _PARTICLES or "ぁ" <= character <= "ゟ" for character in pair)
