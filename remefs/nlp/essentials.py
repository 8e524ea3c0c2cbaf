"""Which claims an agent should always know, and which of them matter most. Pure.

The dream tags the claims that it makes. Cue words are for the others, since no model may run while a prompt waits.
"""

import re

from remefs.nlp.scope import is_for_all_work
from remefs.nlp.wording import without_speaker
from remefs.notes.claims import ENDED, ESSENTIALS, HEALTH, IDENTITY, RULE, Claim
from remefs.patterns import regex

_USER = r"(?:^(?:the )?user|^I|^(?:s?he|(?-i:[A-Z][a-z]+)))"
_IS = r"(?:'m|'s| am| is)"
_MY = r"^(?:(?:the )?user's |my |(?-i:[A-Z][a-z]+)'s )?"
_USER_ZH = r"^(?:用户|我|本人)?(?:现在|目前|今年|已经|一直)?"
_ILLNESS = (
    r"(?:diabetes|asthma|epilepsy|seizures|cancer|hypertension|(?:high|low) (?:blood pressure|cholesterol)|arthritis"
    r"|migraines?|depression|anxiety|adhd|ptsd|ocd|dyslexia|dementia|gout|ibs|crohn's|colitis|copd|hiv|ha?emophilia"
    r"|(?:heart|kidney|liver|lung|thyroid) (?:condition|disease|failure|problems?)|bad (?:back|knee|hip))\b"
)
_ILLNESS_ZH = (
    r"(?:糖尿病|高血压|低血[压糖]|高血脂|哮喘|癫痫|心脏病|冠心病|痛风"
    r"|抑郁症|焦虑症|癌|偏头痛|胃溃疡|[肾肝胃]病|关节炎|甲[亢减])"
)


def _cue(*patterns: str) -> re.Pattern[str]:
    return regex("|".join(patterns).replace("'", "['’]"), re.IGNORECASE)


# For each tag, from what matters most to what matters least.
_CUES = {
    HEALTH: (
        _cue(
            r"\ballerg(?:ic|y|ies)\b(?! to (?:meetings|jargon|buzzwords))|\banaphyla|\bepi-?pen|\bco?eliac\b"
            r"|\bintoleran(?:t|ce)\b",
            r"\b(?:can't|cannot|can not|mustn't|must not) (?:eat|drink)\b|\bcarr(?:y"
            r"|ies) an? (?:\w+ )?(?:inhaler|pen for)",
            r"\b(?:can't|cannot|mustn't) (?:have|take) (?:any )?(?:\w*nuts?|sesame|gluten|dairy|milk|eggs?|soya?|wheat"
            r"|shellfish|fish|alcohol|\w+cillin|aspirin|ibuprofen)\b",
            r"过敏(?!感)|不耐受|不能[吃喝]|[吃喝]不了|忌口|肾上腺素笔|乳糜泻",
        ),
        _cue(
            rf"\b(?:has|have|got|suffers? from|lives? with|treated for) (?:[\w-]+ ){{0,2}}{_ILLNESS}"
            rf"|\bdiagnosed with\b",
            r"(?:'m|\b(?:am|is|are|s?he's)) (?:[\w-]+ ){0,3}(?:diabetic|asthmatic|epileptic|pregnant|breastfeeding"
            r"|deaf|colou?r-?blind|dyslexic|autistic|immunocompromised|hard of hearing)\b",
            r"\b(?:takes?|taking|on|prescribed) (?:[\w-]+ ){0,3}(?:medication|meds|insulin|warfarin|metformin|lithium"
            r"|\w*statins?|antidepressants|blood thinners?|beta.blockers?|\w*thyroxine)\b",
            r"\b\d+ ?(?:mg|mcg)\b|\b(?:stomach|peptic) ulcer|\b(?:gp|doc|doctor|pharmacist) (?:says|said|prescribed)\b",
            r"\b(?:wheelchair|pacemaker|hearing aids?|blood (?:type|group)|emergency contact)\b",
            rf"(?:有|患|得了|查出).{{0,4}}{_ILLNESS_ZH}|确诊|怀孕|哺乳期|[在要天期](?:吃|服用?).{{0,5}}药"
            rf"|胰岛素|华法林|轮椅|起搏器|色盲",
            r"血型|紧急联系人",
        ),
    ),
    IDENTITY: (
        _cue(
            rf"{_MY}(?:(?:full|first|last) )?(?:name|pronouns)(?: is| are|:)|^call (?:me|the user) (?-i:[A-Z])",
            rf"{_USER}(?:{_IS} (?:called|named)| go(?:es)? by) (?-i:[A-Z])",
            rf"^(?:(?:the )?user|I){_IS} (?-i:[A-Z][a-z]+(?: [A-Z][a-z]+){{0,2}})(?:[,.!]|$| and\b)",
            r"(?:^|，)(?:用户|我)(?:名?叫(?![了外车他她你])|姓|的名字[是叫])|^(?:姓名|名字)[:：]|叫(?:我|用户)\w{1,4}就",
        ),
        _cue(
            rf"{_USER}(?: now)?(?: lives? in|{_IS} (?:based in|living in|from)|(?: has| have"
            rf"|'ve)? moved to (?-i:[A-Z]))",
            rf"^lives in\b|{_MY}(?:home|city|address|time ?zone)(?: is|:)",
            rf"{_USER_ZH}(?:家?住在|定居|搬到了?|来自|老家)",
        ),
        _cue(
            rf"{_USER}(?: now)? works? (?:as|at|for) |{_MY}(?:job|occupation|profession|employer)(?: is|:)"
            rf"|^works (?:as|at) ",
            rf"^(?:(?:the )?user|I){_IS} an? (?:[\w-]+ ){{0,2}}(?:\w{{3,}}(?:ist|ian|eer)|nurse|doctor|teacher"
            rf"|student|chef"
            r"|developer|programmer|designer|manager|lawyer|driver|writer|researcher|accountant|analyst|architect)\b",
            rf"{_USER_ZH}(?:是一[名位]|是.{{0,6}}(?:师|医生|护士|学生|程序员|经理|司机)|在.{{1,12}}(?:工作"
            rf"|上班)|的职业)",
        ),
        _cue(
            rf"{_USER}(?:{_IS} (?:\d\d(?: years old|\W*$)|married|divorced|widowed|retired)| was born"
            rf"| speaks? (?-i:[A-Z]))",
            rf"{_MY}(?:birthday|age|native language)(?: is|:)|{_USER} ha(?:s|ve) \w+ (?:kids?|child|children"
            rf"|sons?|daughters?)\b",
            rf"{_USER_ZH}(?:[\d二三四五六七八九十]{{2,3}}岁|出生|的生日|已婚|的母语|有.个(?:孩子|儿子|女儿))",
        ),
    ),
    RULE: (
        _cue(
            r"^(?:please,? )?(?:never|don't|do not)\b(?! (?:mind|worry|know|like|been|had)\b| \w+(?:ed|[^s]s)\b)",
            r"\b(?:must (?:never|not)|should never)\b|^请?(?:以后|今后)?(?:永远|千万|绝对)?(?:不要|别再|不许"
            r"|禁止|请勿)",
        ),
        _cue(
            r"^(?:please,? )?always\b(?! \w+(?:ed|[^s]s)\b)|\b(?:from now on|(?:must|should) always)\b|^whenever\b",
            r"\b(?:wants?|asks?|asked|expects?) (?:you|the (?:assistant|agent)) (?:to always|to never|never|not)\b",
            r"^请?(?:以后|今后|从现在起|每次).*(?:请|都|要|别|用)|^请?(?:总是|始终|务必)|一律",
        ),
    ),
}
NAME, HOME, WORK, AGE = range(4)
"""The places of the cues of identity."""
_KIN = (
    r"(?:m[uo]m|mother|dad|father|parents?|sister|brother|son|daughter|kids?|child|baby|wife|husband|partner|aunt|uncle"
    r"|\w*friend|gran\w*|nan|cousin|niece|nephew|colleague|boss|neighbou?r|(?:flat|room|house)mate|cat|dog)\b"
)
_WHO = _cue(
    rf"(?P<other>(?:^|[,;.] |\b(?:and|but) )(?:(?:the )?user's |my |our |their )?(?:\w+ )??{_KIN}(?! (?:and|says|said))"
    rf"|\b{_KIN} who\b|(?:^|[，；。])(?:用户|我)?[的家]?"
    r"(?:[妈爸姐妹哥弟猫狗]|[母父]亲|儿子|女儿|孩子|老[公婆]|妻子|丈夫|奶奶|爷爷|外[公婆]|朋友|同事))",
    r"\buser\b(?!'s)|\bI\b|用户|我",
)
_DENIED = _cue(r"(?:\b(?:not|no|never|no longer)|n't) (?:(?:have|had|got|an?|any|been|actually|really) )*$|[没不]再?$")
_OWN_UNTOLD, _OF_OTHERS, _NOT_SO = 2, 3, 6
"""Places in health after those of the cues: the user's by its tag alone, other people's, and what is denied or over."""
_ASKS = (
    r"(?:(?:what|how|where|which|when|why|who)(?: \w+)? (?:do|does|can|could|should|would)"
    r"|(?:can|could|should|would|does|is|are) (?:you|I|we|the user|it|that|there)|any (?:ideas?|tips|suggestions))\b"
)
_OPENS_A_QUESTION = _cue(
    r"^\W*(?:(?:so|but|and) )?(?:what|how|where|which|when|why|who|any"
    r"|can|could|should|would|will|do|does|did|is|are|am)\b(?!')",
    r"[吗呢哪]|什么|怎么|是否|能不能|有没有|是不是",
)
_CLAUSES = _cue(rf"(?<=[,;.!?])(?= )|(?<=[，；。！？])|(?= [-–—] )|(?= (?:so|but|and) {_ASKS})")
_ENDS_IN_A_QUESTION = _cue(rf"[?？](?:\s|$)|？|(?:^|, (?:so )?){_ASKS}[^,.]*$|吗$")
_IS_OVER = _cue(
    r"\b(?:no longer|any ?more|sold|quit|stopped|gave up|given up|got rid of|cancell?ed)\b",
    r"不再|卖[了掉]|戒[了掉]|取消了|退掉",
)
_WHAT_FOLLOWED = _cue(r"[,;，；]\s*\S|\b(?:and|but|instead|for an?)\b|[换改]")


def essential(claim: Claim) -> tuple[str, int] | None:
    """Its tag among `ESSENTIALS`, written or by its words, and its place within that tag: 0 matters most."""
    text = claim.text[:1000].replace("**", "")
    tagged = [tag for tag in ESSENTIALS if tag in claim.tags]
    for tag in ESSENTIALS:
        words = without_speaker(text)
        if tag == HEALTH:
            place = _health_place(text, tagged=tag in tagged, ended=ENDED in claim.tags)
        else:
            place = next((n for n, cue in enumerate(_CUES[tag]) if cue.search(words)), None)
        if tag == RULE and place is None and is_for_all_work(words):
            place = 1
        if tag in tagged:
            return tag, len(_CUES[tag]) if place is None else place
        # To miss an allergy costs more than to show a line too many, so its words count under any tag.
        if place is not None and (tag == HEALTH or not tagged):
            return tag, place
    return None


def _health_place(text: str, *, tagged: bool, ended: bool) -> int | None:
    """The user's own allergies come first, then their conditions and medicines, and only then other people's."""
    places, denied = [], False
    for n, cue in enumerate(_CUES[HEALTH]):
        for match in cue.finditer(text):
            before = text[: match.start()]
            if _DENIED.search(before[-60:]) or re.search(r"\b(?:not|no|never)\b(?! (?:eat|drink))", match[0].lower()):
                denied = True
            else:
                places.append(n + _OF_OTHERS if _is_anothers(without_speaker(before)) else n)
    if places:
        return max(min(places), _OWN_UNTOLD) if ended else min(places)
    if not tagged:
        return None
    return _NOT_SO if denied or ended else _OF_OTHERS + _OWN_UNTOLD if _is_anothers(text) else _OWN_UNTOLD


def _is_anothers(text: str) -> bool:
    """Whether the last subject in it is a relative, a friend or a pet."""
    return any(match["other"] for match in list(_WHO.finditer(text))[-1:])


def identity_told(text: str) -> set[int]:
    """Which of `NAME`, `HOME`, `WORK` and `AGE` its words tell."""
    words = without_speaker(text[:1000].replace("**", ""))
    return {n for n, cue in enumerate(_CUES[IDENTITY]) if cue.search(words)}


def without_questions(text: str) -> str:
    """What it states. Of "I take lithium, is coffee safe?" that is the lithium, and of a mere question nothing."""
    if not _ENDS_IN_A_QUESTION.search(words := without_speaker(text)):
        return text
    kept, asking = "", False
    for clause in filter(str.strip, _CLAUSES.split(words)):
        opens = bool(_OPENS_A_QUESTION.search(clause))
        asking = asking or opens or clause.endswith(("?", "？"))
        # An allergy that is told in the middle of a question is still told.
        if not asking or (not opens and any(cue.search(clause) for cue in _CUES[HEALTH])):
            kept += clause
        asking = asking and not clause.endswith(tuple(".!?。！？"))
    kept = kept.strip(" ,;，；?？")
    return kept and text.removesuffix(words) + kept


def only_ends(text: str) -> bool:
    """Whether a claim that replaced another says that a thing is over, and not what came after."""
    return bool(_IS_OVER.search(text)) and not _WHAT_FOLLOWED.search(text)
