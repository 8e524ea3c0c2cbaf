"""The English that notes and questions are made of. Each list of words starts with its most frequent."""


def _words(text: str) -> list[str]:
    return text.split()


NOUNS = _words("""
    team plan project meeting customer order report family problem idea budget schedule release review contract
    invoice message design account trip server payment office delivery test course recipe garden interview
    photo ticket database proposal supplier deadline refund workshop kitchen lesson flight backup manager
    password document estimate survey holiday concert apartment warehouse shipment laptop neighbour painting
    birthday dinner printer library insurance discount receipt calendar package policy presentation feature
    migration dashboard subscription certificate appointment conference newsletter spreadsheet prototype
    complaint inventory catalogue furniture hospital museum festival bicycle camera guitar piano novel poem
    podcast lecture exam scholarship mortgage salary pension audit licence passport visa hotel restaurant
    bakery pharmacy studio theatre stadium airport harbour factory laboratory experiment sample sensor battery
    cable router keyboard monitor compiler pipeline cluster network firewall outage incident warning request
    response summary chapter draft translation diagram sketch poster banner campaign audience volunteer charity
    committee election council tenant landlord plumber architect engineer teacher student coach referee
    tournament marathon picnic wedding anniversary cousin grandmother puppy kitten parrot aquarium orchard
    vineyard tomato pepper lemon almond coffee noodle pastry sandwich blanket curtain mirror carpet ceiling
    balcony garage ladder hammer engine trailer canoe compass telescope lantern
    book house water road light door board card table room paper school work field game line market night day
    river hill tree stone wood fire rain snow wind sun moon star sea lake farm shop train boat ship bridge gate
    wall roof floor window desk chair bed box bag key lock bell clock map note mail news song film ball club
    camp park yard path track trail port bank coin gold silver iron steel glass sand clay rock leaf root seed
    flower grass corn rice bread cake milk tea salt honey apple berry fish bird horse sheep bear wolf fox bee
    hand foot head heart eye coat shoe hat ring pin rope net wheel pipe tool brush pen ink page list code file
    link frame screen sound wave storm cloud shadow spring summer winter town street tower castle mill barn
    shed porch fence pond creek cliff cave coast shell pearl feather basket bottle cup plate spoon candle drum
""")

VERBS = _words("""
    make/made take/took find/found send/sent check/checked change/changed start/started finish/finished
    move/moved keep/kept buy/bought fix/fixed share/shared review/reviewed discuss/discussed choose/chose
    build/built open/opened close/closed bring/brought update/updated cancel/cancelled approve/approved
    prepare/prepared mention/mentioned replace/replaced remember/remembered forget/forgot sell/sold show/showed
    visit/visited collect/collected return/returned explain/explained describe/described suggest/suggested
    compare/compared measure/measured improve/improved remove/removed install/installed borrow/borrowed
    lend/lent lose/lost rent/rented clean/cleaned paint/painted repair/repaired deliver/delivered pack/packed
    organise/organised postpone/postponed reject/rejected accept/accepted confirm/confirmed announce/announced
    publish/published print/printed sign/signed copy/copied restore/restored rename/renamed inspect/inspected
    recommend/recommended admire/admired praise/praised question/questioned ignore/ignored notice/noticed
    track/tracked record/recorded photograph/photographed redesign/redesigned simplify/simplified
    expand/expanded reserve/reserved donate/donated inherit/inherited hide/hid carry/carried weigh/weighed
    label/labelled archive/archived upgrade/upgraded abandon/abandoned rescue/rescued decorate/decorated
""")

ADJECTIVES = _words("""
    new good old big small next last main early late important different final simple difficult long short
    local busy quiet cheap expensive urgent useful broken missing private public weekly monthly annual original
    temporary careful strange familiar popular reliable slow quick heavy bright dark warm cold empty crowded
    formal friendly detailed rough secure fragile modern traditional spare remote narrow wide green blue red
    yellow wooden digital handmade seasonal overdue optional awkward elegant noisy tidy generous modest
    ambitious confusing surprising comfortable portable colourful rusty damp shiny ancient peculiar
""")

NAMES = _words("""
    Maria Wei Omar Priya Tom Aiko Lucas Fatima Ivan Grace Diego Hannah Kwame Sofia Ravi Elena Noah Mei Samir
    Ingrid Pablo Chloe Tariq Yuki Felix Amara Hugo Leila Oscar Nadia Mateo Zara Henrik Imani Jonas Rosa
""")

PLACES = _words("""
    London Berlin Tokyo Chicago Lisbon Toronto Nairobi Sydney Madrid Seoul Dublin Mumbai Oslo Vienna Lima Cairo
    Boston Prague Hanoi Denver Krakow Naples Quito Accra Geneva Bergen Kyoto Porto Austin Tallinn
""")

NAME_STARTS = _words("""
    Ash Black Brad Brook Cald Carl Chad Craw Dal Dun East Fair Fen Gar Glen Had Hal Hart Haw Hol Kings Kirk Lang
    Lind Mar Mel Mid Mor New North Oak Pem Rad Red Ros Shel Stan Thorn Wake Wal West Whit Win Wood
""")
NAME_ENDS = _words("son ley man er ett ins ard well worth wright smith by ing ton low ridge more win cott ner")
PLACE_ENDS = _words("ford bury field ham mouth wick bridge dale chester haven stead minster pool gate combe borough")

TIMES = [
    *("today", "yesterday", "this morning", "last week", "last night", "after lunch", "over the weekend"),
    *(f"on {day}" for day in _words("Monday Friday Tuesday Thursday Wednesday Saturday Sunday")),
    *(f"in {month}" for month in _words("March June January October April September May July November August")),
]

TITLES = ["<noun> and <noun>", "<adj> <noun>", "<name> on the <noun>", "<noun> in <place>"]

SENTENCES = [
    "<name> <did> the <adj> <noun> <when>, and we agreed to <verb> the <noun> as well.",
    "I <did> the <noun> with <name> because the <noun> was too <adj> for us.",
    "we need to <verb> the <noun> before <name> comes back from <place>.",
    "the <noun> in <place> is more <adj> than the one that <name> <did> <when>.",
    "<name> said that they would rather <verb> the <noun> than wait for another <noun>.",
    "if the <noun> is still <adj>, ask <name> to <verb> it and to <verb> the <noun>.",
    "it took <number> minutes to <verb> the <adj> <noun>, mostly because of the <noun>.",
    "<when> <name> and <name> <did> their <noun>, but nobody has <adj> news of the <noun>.",
    "there was some doubt about the <noun>, so I <did> the <adj> <noun> instead.",
    "<name> prefers the <adj> <noun> and does not want to <verb> any other <noun>.",
    "after we <did> the <noun>, the <noun> from <place> turned out to be quite <adj>.",
    "the reference for the <noun> is <number>, and <name> has the <adj> <noun>.",
    "my <noun> has been <adj> ever since <name> <did> the <noun> in <place>.",
    "we should not <verb> the <noun> until the <noun> and the <noun> are both <adj>.",
    "<name> asked how we <did> the <noun>, and whether our <noun> could be less <adj>.",
    "one <adj> <noun> was enough to <verb> the whole <noun> <when>.",
    "although the <noun> looked <adj>, <name> <did> it for <number> dollars.",
    "she wants to <verb> her <noun> in <place>, where he <did> his first <noun>.",
]

QUESTIONS = [
    "when did <name> <verb> the <adj> <noun>?",
    "why did we <verb> the <noun> in <place>?",
    "what did <name> say about the <noun> and the <noun>?",
    "who <did> the <adj> <noun> <when>?",
    "how long did it take to <verb> the <noun>?",
    "which <noun> does <name> prefer for the <noun>?",
    "where did <name> and <name> <verb> their <noun>?",
    "is the <noun> from <place> still <adj>?",
]
