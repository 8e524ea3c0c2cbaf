"""Whether what a developer says in one project holds beyond it. In doubt it does not. Pure."""

import re
from collections.abc import Iterator

from remefs.nlp.text import sentences
from remefs.patterns import regex


def _cue(*patterns: str) -> re.Pattern[str]:
    return regex("|".join(patterns).replace("'", "['’]"), re.IGNORECASE)


_LONGEST = 400
_WORK = r"(?:repo(?:sitory|sitories|s)?|projects?|code ?bases?)"
_WORK_ZH = r"(?:项目|仓库|代码库|工程)"
_EVERYWHERE = (
    rf"\b(?:in|for|across|on|to|with) (?:every|any|all)(?: single| of)?(?: my| the user's)? {_WORK}"
    r"(?: of mine| (?:that )?I (?:work (?:on|in)|have|own|touch|start))?"
    # "Every project file" and "all projects under apps/" are parts of one.
    r"(?=\s*(?:[,:;.!—–]|$)"
    r"| (?:-|I|we|the user|you|please|pls|always|never|use|do|don't|from now|going forward|and|too)\b)"
    rf"|\bacross (?:my )?(?:repos|repositories|projects|codebases)\b|\bin all (?:of )?my (?:work|code)\b"
    rf"|\b(?:whatever|whichever|no matter (?:which|what|the)|regardless of(?: the| which)?) {_WORK}\b"
    r"|\b(?:wherever|everywhere) I (?:work|code)\b|\bas a (?:global|personal) (?:rule|preference)\b"
    rf"|(?:所有|全部|每一?个|任何|任意)的?{_WORK_ZH}(?=[里中上都，,：:]|一律|统一)"
    rf"|(?:不管|无论|不论)是?在?(?:哪个|什么){_WORK_ZH}"
)
_ALL_WORK = _cue(_EVERYWHERE)
_OPENS_WITH_IT = _cue(rf"^\W*(?:(?:and|also|oh|btw|remember|note)\W+|[在对我的]{{1,3}})*(?:{_EVERYWHERE})")
_STANDING = _cue(
    r"\b(?:always|never|from now on|going forward|prefer|by default|rule|should|must|no longer|any ?more)\b",
    r"^\W*(?:please )?(?:use|don't|do not|avoid|keep|write|stop)\b|\bI (?:use|like|want|write|keep|avoid|hate)\b",
    r"以后|今后|总是|一律|永远|不要|都要|都用|必须|喜欢|习惯",
)
_NOT_ONLY_HERE = _cue(
    rf"\b(?:not (?:just|only)|including) (?:in |for )?(?:here|this(?: one| {_WORK})?)",
    rf"不(?:只|仅|光)是?这个{_WORK_ZH}?",
)
_LIMITED = _cue(
    r"\b(?:here|this|these|those|our|except|unless|monorepo|workspace|solution|for now|today|right now)\b",
    r"\b(?:not|n't (?:\w+ ){1,3}(?:it|that)) (?:true |needed )?(?:in|for|across|to) (?:every|all)\b|n't apply\b",
    rf"\b(?:the|that) (?:{_WORK}|app|service|client|customer|team|branch|tests?|fixture|demo)\b",
    rf"这[个里边些次]|本{_WORK_ZH}|当前|我们|咱们|除了|暂时|今天|(?:不是|并非)(?:所有|每)",
)
_ANY_ONE = _cue(rf"\b(?:no matter|regardless of|whatever|whichever) the {_WORK}")
_TRADE = (
    r"(?:developer|dev|engineer|programmer|scientist|designer|student|researcher|analyst|architect|freelancer|sysadmin"
    r"|beginner)"
)
_ONESELF = _cue(
    r"^\W*(?:(?:hi|hello|hey|btw|fyi|also|and|oh|by the way|for context|remember(?: that)?|actually)\W+)*(?:"
    r"my (?:name|time ?zone|pronouns|birthday|(?:native|first) language) (?:is|are)\b|(?:please |you can )?call me "
    r"(?-i:[A-Z])|I(?:'ve| have)?(?: now| just| no longer)? (?:live in|work (?:at|for)|speak) (?-i:[A-Z])"
    r"|I(?:'m| am) (?:based in|from) (?-i:[A-Z])"
    rf"|I(?:'m| am| work as) an? (?:[\w+#-]+ ){{0,3}}{_TRADE}\b(?! (?:on|of|for|in)\b)"
    r"|I(?:'m| am)(?: \w+ly| no longer| not)? (?:allergic to|(?:red-green )?colou?r-? ?blind|dyslexic|deaf|diabetic"
    r"|vegan|vegetarian|left-handed|pregnant)\b"
    r"|I have (?:ADHD|dyslexia|RSI|diabetes|asthma|epilepsy|an? \w+ allergy)\b|I use a screen reader\b"
    r"|I (?:\w+ly )?(?:prefer|like) (?:short|brief|concise|terse|detailed|long|plain|step-by-step)(?:er)? "
    r"(?:answers|explanations)\b)",
    r"^(?:(?:你好|对了|顺便说一下|另外|记住)[，,：:]?)*(?:我的?名字[叫是]|我叫(?![你他她它了])|请?叫我|我的(?:时区|母语|生日)是"
    r"|我(?:现在)?住在|我对.{1,10}过敏|我是色[盲弱]|我是一?[名个位]?.{0,8}(?:工程师|程序员|开发者|设计师|学生)"
    r"|我(?:比较|更)?喜欢(?:简短|简洁|详细)的(?:回答|解释))",
)
_MORE = _cue(
    r"[`/\\;；]|\w[_.]\w|\b(?:so|but|because|let's)\b|所以|帮我|但是",
    r"(?:,|\band\b) ?(?:please|we|can|could|you|now|fix|add|run|use|make|need|I need|I want|the)\b",
)
"""A sentence about oneself that goes on to the work at hand."""
_PLEASANTRY = (
    r"(?:hi|hello|hey|thanks|thank you|ok|okay|oh|and|also|btw|fyi|by the way|remember|note|please|for context"
    r"|about me|from now on|going forward|你好|谢谢|对了|另外|记住|以后|今后)"
)
_SAYS_NOTHING = _cue(rf"\W*(?:{_PLEASANTRY}\W*)*")
_JOINT = _cue(r"[;；]\s*(?:(?:and|but)\b)?|,? \b(?:and|but)\b|，(?:而且|并且|另外|还有|但是?)")
_PAUSE = _cue(r"[,:，：—–]| - ")
_CONDITION = _cue(r"\b(?:if|when|whenever|while|until)\b|如果|的时候")
_AS_TEXT = _cue(
    r"^\W*(?:(?:so|and|but|ok|now)\W+)?(?:that|this|these|those|it)(?:'s| is| was| are| were) (?:\w+ ){0,3}?"
    r"(?:what|how|from|input|output|example|sample|text|string|message|line|quote|prompt|data|fixture|bio|joke|test)s?\b",
    r"\b(?:that|this|these|those|previous) (?:sentence|text|string|input|message|quote|phrase|wording|bio)s?\b",
    r"\b(?:the|as|text|sentences?|lines?) above\b|\b(?:just kidding|scratch that|never ?mind)\b",
    r"\b(?:translate|parse|tokeni[sz]e|rephrase|proofread|classify|redact|anonymi[sz]e) (?:that|this|it|these)\b",
    r"\b(?:use|add|put|paste|feed|send|try) (?:that|this|it) (?:as|through|into|(?:to|in) the (?:test|fixture|seed))",
    r"\b(?:test|sample|example|dummy|fake|mock|seed|placeholder) (?:input|data|user|text|string|sentence|persona)s?\b",
    r"\b(?:from|in) (?:that|this)[.?!]?$|^\W*(?:expected|output|result)\b[^.]{0,12}:",
    r"[这那](?:句|段)|以上|上面|上述|[这那]是.{0,8}(?:输入|数据|例子|示例|用例|文案|留言|说的|写的)|翻译[成一]|开玩笑",
    r"(?:测试|示例|样例|模拟)(?:输入|数据|文本|用户)",
)
"""A sentence that treats those before it as a text to work on, or takes them back."""
_EXPECTS = _cue(
    r"->|=>|→|\b(?:should|must) (?:give|return|reply|answer|respond|yield|match|parse|extract|detect|output)\b",
    r"\b(?:returns|gives|yields|replies|outputs|miss(?:es)?|(?:fails|chokes|crashes) on)\b.{0,30}\b(?:it|this|that)\b",
    r"(?:应该?|应当|会|却)(?:返回|输出|回复|识别|提取|匹配)",
)
"""What a program makes of an input. A fact before it is probably that input."""
_NO_FACT = _cue(
    r"\b(?:is|are) (?:(?:still|always|now|being) )?(?:not|wrong|null|none|undefined|empty|blank|missing|broken|off|gone"
    r"|shown|showing|displayed|cut|truncated|garbled|incorrect|stored|saved|rendered|too)\b",
    r"\b(?:when|after|says|on the(?! \d)|my (?:card|password|account|key))\b|[<>]|\d{6}",
    r"乱码|错的|错了|不对|空的|显示",
)
"""A report of a fault that opens as a fact would, or a fact that runs on into something else."""
_NO_RULE = _cue(
    r"\b(?:says|said|wrote|be able to)\b|\b(?:users|admins?|members?|owners?|guests?) (?:should|must|can|may)\b",
    r"^the \w+(?: \w+)? (?:should|must) (?:\w+ )?(?:work|show|return|list|find)\b",
    r"^[^,]*\b(?:every|all|any) \w+, (?:please )?(?:show(?! me)|display|return|list|render|count|fetch|bump|upgrade)\b",
    r"显示|展示|返回|管理员|用户|都有|[他她]说",
)
"""Another's word, a task, or a feature of a program that has "projects" of its own."""
_IDENTIFIER = regex(r"[`\\]|[A-Za-z0-9][_./][A-Za-z]|\w\(\)|\b[a-z]+[A-Z][a-z]")


def said_beyond_a_project(message: str, own: list[str]) -> Iterator[str]:
    """The words of a message that other projects may know. `own` are the sentences in its speaker's own voice.

    After words on something else, "I" may be a customer or a test's input. After a colon, anything may be a quotation.
    So may all that comes before words such as "that is the test input".
    """
    on_oneself, introduced = True, False
    said = list(sentences(message))
    quoted = max((n for n, sentence in enumerate(said) if _AS_TEXT.search(sentence[:_LONGEST])), default=-1)
    tried = max((n for n, sentence in enumerate(said) if _EXPECTS.search(sentence[:_LONGEST])), default=-1)
    for n, sentence in enumerate(said):
        if _SAYS_NOTHING.fullmatch(sentence[:_LONGEST]):
            continue
        words = ""
        if n > quoted and sentence in own and not introduced and holds_beyond_a_project(sentence):
            if is_for_all_work(sentence):
                words = "" if _NO_RULE.search(sentence) else _rule_for_all_work(sentence)
            elif on_oneself and n > tried and "```" not in message.partition(sentence)[0]:
                words = "" if _NO_FACT.search(sentence) else sentence
        if words:
            yield words
        on_oneself &= words == sentence
        introduced |= sentence.endswith((":", "："))


def _rule_for_all_work(sentence: str) -> str:
    """The clause that the cue governs. Empty if that is in doubt, or names something in the code."""
    if not (cue := _ALL_WORK.search(sentence)):
        return ""
    start = max((joint.end() for joint in _JOINT.finditer(sentence, 0, cue.start())), default=0)
    lead, end = sentence[start : cue.start()], len(sentence)
    if not _SAYS_NOTHING.fullmatch(lead.rstrip("在对我的")):
        if joint := _JOINT.search(sentence, cue.end()):
            end = joint.start()
        if not re.search(r"\w", sentence[cue.end() : end]):
            lead = lead.rstrip(", ")
        if any(not _SAYS_NOTHING.fullmatch(part) for part in _PAUSE.split(lead)[:-1]):
            return ""
    rule = sentence[start:end].lstrip(" ,，")
    if _CONDITION.search(sentence, 0, start) or _IDENTIFIER.search(rule) or not is_for_all_work(rule):
        return ""
    if _SAYS_NOTHING.fullmatch(_ALL_WORK.sub("", rule)):
        return ""
    return rule[0].upper() + rule[1:] if start else rule


def holds_beyond_a_project(sentence: str) -> bool:
    """Whether it is about its speaker, or a standing word on all of their work."""
    if found := _ONESELF.match(sentence):
        return is_for_all_work(sentence) or (_is_unlimited(sentence) and not _MORE.search(sentence, found.end()))
    return is_for_all_work(sentence)


def is_for_all_work(sentence: str) -> bool:
    """Whether it is a rule or a liking that names every project as its scope."""
    if not (_ALL_WORK.search(sentence[:_LONGEST]) and _is_unlimited(sentence)):
        return False
    return bool(_STANDING.search(sentence) or _OPENS_WITH_IT.match(sentence))


def _is_unlimited(sentence: str) -> bool:
    if len(sentence) > _LONGEST or sentence.rstrip().endswith(("?", "？", ":", "：")):
        return False
    return not _LIMITED.search(_ANY_ONE.sub("", _NOT_ONLY_HERE.sub("", sentence)))
