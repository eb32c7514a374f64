"""What is known of words before any note is read. The lists are model-written.

They are texts with a space on each side of every word: searching one costs a hook less than building a set.
"""

STOP_WORDS = frozenset(
    """
a about above after again against all almost along already also although always am an and another any anybody anyone
anything anyway are aren around as at be because been before being below between both but by can cannot cant could couldn
did didn didnt do does doesn doesnt doing don done dont down during each either else enough etc even ever every everyone everything
few for from further get gets getting go goes going gone got had hadn has hasn have haven having he her here hers him his how however
i if im in instead into is isn isnt it its itself ive just least less let lets like ll many may maybe me might mine more most much must my myself
neither no nobody none nor not nothing now of off oh ok okay on once one ones only onto or other others our ours ourselves out over own
per perhaps please pls quite rather re really same shall she should shouldn since so some somebody somehow someone something sometimes somewhere still such
than thank thanks that the their theirs them themselves then there these they thing things this those though through thus to too
under unless until up upon us use used uses using ve very via want wanted wants was wasn we well were weren what whatever when whenever where whether which while who whom whose why
will with within without won wont would wouldn yeah yep yes yet you your yours yourself
""".split()
)
