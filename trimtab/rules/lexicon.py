"""The English words that decide whether two queries ask the same. Other languages rely on the model alone."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GRAMMAR = _words("""
    a about also am an and any anything are as at be been being but by can could did do does else for from get
    had has have if in into is it its just may might more much of on or really s shall should so some something
    than that the their them then there these they this those to versus vs was were what whats which will with
    would how who whom whose when where why
""")

PERSONAL = _words("i im ive me my we our you your u anyone anybody someone somebody please pls plz lets let")

# Words that ask for a topic without narrowing it.
CHAT = _words("""
    actually advance appreciate appreciated ask asked asking basically basics bit bother brief briefly btw cheers
    concerning curious dear define definition describe detail details everyone everything exactly excuse explain
    explanation fact facts find general give greetings haha hello help hey hi hmm hope info information interested
    introduction kindly know learn like lol look looking lot mean meaning means need oh ok okay overview question
    questions quick quickly regarding related show sorry summarise summarize summary sure tell thank thanks thing
    things thx topic um understand want wanted wonder wondering yo
""")

# Words that mark a clause as talk around the question.
TALK = PERSONAL | _words("hello hey hi sorry thank thanks wondering curious")

# A clause that starts with one of these is talk too.
REQUESTS = _words("bring check dig fetch find get give list look pull retrieve search show tell dear regards")

# Any of these shows that a search speaks to someone.
ADDRESS = TALK | CHAT | REQUESTS | _words("what whats how")

# In a clause of talk, what follows one of these is the topic.
TOPIC_MARKERS = _words(
    "about on regarding concerning for up into covering mention mentions mentioning researching studying"
)

NEGATIONS = _words("no not never without cannot non except excluding")

FILLER = GRAMMAR | PERSONAL | NEGATIONS

QUESTION_KINDS = _words("who when where why")

NUMBERS = dict(
    zip(
        "zero two three four five six seven eight nine ten eleven twelve twenty hundred".split(),  # noqa: SIM905
        map(str, [0, *range(2, 13), 20, 100]),
        strict=True,
    )
)

OPPOSITES = [
    pair.split("/")
    for pair in _words("""
        on/off in/out up/down before/after above/below over/under more/less most/least max/min maximum/minimum
        high/low highest/lowest large/small largest/smallest long/short longest/shortest first/last best/worst
        good/bad fast/slow hot/cold old/new oldest/youngest left/right north/south east/west male/female
        men/women start/stop start/end open/close add/remove add/delete create/delete show/hide allow/block
        allow/deny accept/reject grant/revoke buy/sell gain/lose win/lose raise/lower rise/fall send/receive
        push/pull read/write join/leave pause/resume public/private positive/negative true/false pros/cons
        deposit/withdraw arrival/departure birth/death born/died login/logout for/against early/late
        tighten/loosen permit/forbid allow/forbid cheap/expensive easy/hard strong/weak light/dark wet/dry
        lend/borrow buyer/seller employer/employee landlord/tenant inside/outside front/back top/bottom
        success/failure pass/fail expand/collapse merge/split indoor/outdoor summer/winter day/night
    """)
]

# Two words that differ only by these, as enable and disable or lock and unlock do, are opposites.
POLAR_PREFIXES = {""} | _words("un dis de in im il ir ex en non anti up down out hyper hypo")
