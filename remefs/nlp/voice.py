"""Which sentences of a chat message its speaker asserts, as against pastes, quotes, reports or imagines. Pure.

"My name is Boris" reads the same whoever wrote it, so this goes by what stands around a sentence.
"""

import itertools
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from remefs.nlp.people import FIRST_PERSON
from remefs.nlp.text import sentences
from remefs.nlp.verbatim import QUOTED
from remefs.patterns import regex


def _cue(*patterns: str) -> re.Pattern[str]:
    return regex("|".join(patterns).replace("'", "['’]"), re.IGNORECASE)


_READ = 400
"""Cues are looked for in so many characters of a sentence."""
_CLAUSE = r"(?:^|[,;—–] ?|\s-\s)(?:(?:ok|okay|so|now|and|also|but|then|just|hey|hi|please|pls|kindly),? ){0,3}"
_ASKING = rf"(?:{_CLAUSE}|\b(?:you|u|please|pls|me|us|help|to|I|and) (?:please |just |quickly )?)"
_CLAUSE_ZH = r"(?:^|[，,；])(?:那么?|现在|好的?|请|你|先|就|我们|咱们|来){0,4}"
_EDIT = (
    r"(?:translate|proof-?read|re-?write|rephrase|reword|paraphrase|summari[sz]e|polish|edit|correct|shorten|tidy"
    r"|improve|critique|review|check|fix|grade|format|analy[sz]e|explain|classify|extract|continue|read"
    r"|look (?:at|over)"
    r"|(?:reply|respond|response|answer)(?: to)?|clean up|simplify|convert"
    r"|(?:make|turn|put|say)(?= [^:]{0,30}(?:\b(?:into|sound|more|less|in (?-i:[A-Z]))|er\b)))"
)
_TEXT = (
    r"(?:e-?mail|mail|message|text|letter|note|post|tweet|review|comment|paragraph|passage|sentence|essay|article|bio"
    r"|draft|excerpt|quote|transcript|story|poem|lyric|speech|cv|r[eé]sum[eé]|ticket|complaint|dm|sms|voicemail"
    r"|dialogue|script|monologue|intro|chapter|testimonial|ad|listing|reply)s?"
)
_EDIT_ZH = (
    r"(?:翻译|翻成|译成|润色|校对|改写|修改|改改|改一下|改得|总结|概括|检查|点评|分析|续写|缩写|回复|怎么回"
    r"|看看|看一?下)"
)
_TEXT_ZH = (
    r"(?:邮件|消息|短信|微信|来信|留言|评论|帖子|文章|作文|原文|台词|歌词|简历|文案|草稿|例句|私信|聊天记录"
    r"|段话|句话|封信|独白|对白)"
)
_SAYS = (
    r"(?:said|says|saying|wrote|writes|texted|messaged|e-?mailed|posted|tweeted|replied|replies|asked|asks|told|tells"
    r"|sent|shouted|yelled|whispered|announced|added|commented|reads|goes|was like|insists|claims|answered)"
)
_SAYS_ZH = r"(?:(?<![小听来再虽话])说(?![明实白真])道?|写道|写着|写的是|问我|告诉我|发来|发给我|回复我|回我|喊道?|留言)"

# What stands before a colon, when someone else's words follow it.
_HANDS_OVER = _cue(
    rf"{_ASKING}{_EDIT}\b[^:]{{0,50}}\b(?:this|these|following|below|(?:the|my|his|her) (?:\w+ )?{_TEXT})\b",
    r"\b(?:got|received) this from\b|\b(?:line|lines|scene|bit) from (?:my|a|the)\b",
    r"\b(?:is|does) this\b.{0,30}\b(?:grammatical|natural|correct English|sound|read well)",
    r"^my (?:friend|boss|colleague|client|landlord) (?-i:[A-Z])\w+$|这[句段].{0,8}(?:语病|通顺|语法)|的口吻",
    rf"{_CLAUSE}(?:(?:can|could|would) you )?(?:translate|proof-?read|re-?write|rephrase|reword|paraphrase"
    rf"|summari[sz]e)\b",
    rf"\b(?:here(?:'s| is| are)|this is|below is|got|received|found|saw|pasting|pasted|forwarding|of|on)\b"
    rf" (?:a|an|the|this|my|his|her|their)(?: [\w'-]+){{0,3}} {_TEXT}\b(?: (?:from|by|that|I|we|he|she|they|my"
    rf"|for)\b.*)?$",
    rf"\b{_TEXT} (?:from|by) |^(?:from (?:my|our|a|an|the) [\w' ]{{1,30}}|example|sample \w+|quote)$",
    r"\bhow (?:do|would|to)(?: you| I)? say\b|\bwhat does (?:this|it|that)\b.{0,30}\b(?:mean|say)\b",
    rf"{_EDIT_ZH}.{{0,20}}(?:这|下面|以下|下列|如下|{_TEXT_ZH})|(?:这|下面|以下|下列).{{0,20}}(?:{_EDIT_ZH}"
    rf"|什么意思|怎么说)",
    rf"(?:翻译|翻成|译成|润色|校对|改写)(?:一下|下|[成为]?.{{1,3}}[文语])?$|(?:的|这[条封篇个]"
    rf"|[一了][条封篇]){_TEXT_ZH}(?:内容)?(?:如下|是这样的|是)?$|^(?:原文|例句)$",
)
# With no colon, only a request that points at the text shows that it follows.
_POINTS_AHEAD = _cue(
    rf"{_ASKING}{_EDIT}\b.{{0,40}}\b(?:the following|below)\b",
    rf"{_ASKING}(?:translate|proof-?read|re-?write|rephrase|reword|paraphrase|summari[sz]e|polish|(?:reply|respond) to)"
    r" (?:this|these)\b",
    rf"\b(?:here(?:'s| is)|below is) (?:(?:a|an|the|my|his|her|their)(?: [\w'-]+){{0,3}} {_TEXT}\b"
    rf"|what .{{1,30}} {_SAYS})",
    rf"\b{_SAYS} (?:me |us )?(?:this|the following)(?: {_TEXT})?\W*$",
    rf"{_EDIT_ZH}.{{0,12}}(?:下面|以下|下列)|(?:下面|以下|下列).{{0,20}}(?:{_EDIT_ZH}|{_TEXT_ZH})",
    r"(?:翻译|润色|校对|改写)(?:一下|下)?这[段封篇句条]|把这[段封篇句条].{0,12}(?:翻|译|润色|校对|改写)",
)
_STANDING = _cue(
    r"\b(?:always|never|whenever|every time|from now on|remember|when(?: ever)? (?:I|you)|if I)\b",
    r"以后|今后|每次|总是|一律|永远|记住|不要|的时候",
)
_TO_REMEMBER = _cue(r"\b(?:my (?:profile|notes|details)|your (?:memory|notes)|about me)\b", r"记下|记一下|我的情况")
_REPORTS = _cue(rf"\b{_SAYS}\b(?: [\w']+){{0,4}}\W*$", rf"{_SAYS_ZH}.{{0,6}}$")
_TELLS = _cue(rf"\b{_SAYS}\b", _SAYS_ZH)
_I_TELL = _cue(
    rf"\b(?:I|we)(?:'ve| have| just| already| always| finally)? {_SAYS}\b|\b(?:that|being|having) said\b",
    r"(?:^|[，,。像如果当])我们?(?:[跟和对给].{1,6}?|刚才?|之前|已经|再|想|要|一)?(?:说|写)|(?:也就是|就是|比如"
    r"|换句话|老实|简单|坦白|[跟和对]你)说",
)
# With no quotation marks, a report can mislead only if it is about a person.
_REPORTED = _cue(
    r"\b(?:says?|said|saying|(?:tells?|told|telling) (?:me|us)|claims|claimed|insists|insisted|reckons|swears|mentioned"
    r"|(?:wrote|texted|messaged|e-?mailed)(?: me| us)? (?=that\b))"
    r"\s?,? ?(?:that )?(?:I|my|we|our|you|s?he|his|her|they)\b",
    rf"{_SAYS_ZH}过?[，,]?(?:[我你他她]|自己|[很最也不特别]{{0,3}}(?:喜欢|爱|讨厌|想))",
    r"^\W*according to (?:my|her|him|them|(?-i:[A-Z]))",
)
_I_SAY = _cue(
    r"\b(?:I|we|if|when)\b|\b(?:let's|lets|to|must|you) (?:just )?$|^\W*$|如果",
    r"(?:[跟和对给][^我]{1,6}|就是|比如|换句话|老实|简单|坦白|实话|可以|应该|不得不|你|话|再|别|所以)$",
)
_OWN_CLAUSE = _cue(
    r"\b(?:but|so|though|although|while|whereas|because),? (?:I|we)\b|, and (?:I|we)\b",
    r"[，,](?:可是?|但是?|不过|所以|而)我",
)
_MEDICAL = _cue(
    r"\b(?:doc|doctor|dr|gp|nurse|dentist|pharmacist|consultant|specialist|midwife|physio|therapist|surgeon|\w+ologist"
    r"|hospital|clinic|allerg\w+|diagnos\w+)\b",
    r"医生|大夫|医院|护士|体检|过敏|确诊",
)
_COLON = regex(r"：|:(?=\s|$|[\"“'‘])|:(?<=[^\x00-\x7f]:)")
_DASH = regex(r" [-–—] (?=(?:I|my|we|hi|dear)\b)", re.IGNORECASE)

_SUPPOSES = _cue(
    rf"{_CLAUSE}(?:let's |lets |let us )?(?:suppose|supposing|imagine(?! (?:my|our|how)\b| that\W*$)"
    rf"|hypothetically|what if)\b",
    rf"{_CLAUSE}(?:let's say|lets say|say(?= (?:that )?(?:I|we)\b)|for the sake of argument|in a hypothetical)\b",
    rf"{_CLAUSE}(?:let's )?assum(?:e|ing)(?: for \w+ \w+)? (?:that )?(?:I|we|my)\b(?! (?:already "
    rf"|don't )?(?:know|understand))",
    rf"{_CLAUSE_ZH}(?:假设|假定|假想|设想一下|想象一下|想象我|试想|打个比方|比方说)",
)
_UNREAL = _cue(
    r"\bif (?:I|we) (?:were|was|had|won|could|\w+ed)\b.{0,120}(?:\bwould|'d)\b(?! (?:like|prefer|rather|appreciate))",
    r"\bif (?:I|we) were\b|\bwould\b.{0,80}\bif (?:I|we) (?:was|had|won|\w+ed)\b|\bI wish (?:I|we) (?:were|was"
    r"|had|\w+ed)\b",
    r"\bI (?:dreamt|dreamed) (?:that )?I\b",
    r"(?:如果|要是|假如|倘若)我(?:是|有|住|中了|当)(?!.*(?:请|提醒|告诉|你就|一律))|我梦[见到]",
)
_PLAYS = _cue(
    rf"{_ASKING}(?:write|speak|talk)\b.{{0,60}}\b(?:as if I|from the (?:point of view|perspective) of"
    rf"|in the voice of)\b",
    rf"{_CLAUSE}(?:let's |lets |(?:can|could) (?:you|we) |I want you to )?(?:pretend|role-? ?play)\b",
    r"\b(?:let's|lets|can we|shall we) (?:do|play|try|start) (?:an? |some )?(?:\w+ )?(?:role-? ?play|scene|game|mock)",
    r"\b(?:in|for) (?:this|our) (?:role-? ?play|scene|scenario|story|game)\b|\bI(?:'ll| will) (?:play"
    r"|act as) (?:the|a|an|your)"
    r" (?:role|part)\b|\bmy character(?:'s name)? is\b|\b(?:stay|speaking) in character\b",
    rf"{_CLAUSE}you(?:'re| are|'ll be| will be| be| play) (?:a|an|the|my) .{{1,60}}\bI(?:'m| am|'ll be| will be"
    rf"|'ll play| play)"
    r" (?:a|an|the|your)\b",
    rf"{_CLAUSE_ZH}(?:假装|假扮|(?:玩|做|进行)?一?[个下次场]?角色扮演)|我来?(?:扮演|饰演)",
    r"你来?(?:扮演|演|当).{1,20}我来?(?:演|当|是)",
)
# Of all that `_PLAYS` finds, these begin an exchange, which goes on in the next messages.
_STAGES = _cue(
    r"\bpretend(?:ing)? (?:that )?(?:you|u|we|to be)\b|\blet'?s pretend\b|\bmock\b|\bin character\b",
    r"(?:^|\b(?:let'?s|we|you|to|an?|some|this|our) )role-? ?play\b(?! (?:is|games?)\b)",
    r"\bI(?:'ll| will) (?:play|be|act as)\b|\byou(?:'re| are|'ll be| will be| be| play) (?:a|an|the|my)\b",
    r"扮演|饰演|假扮|假装你|你来?[演当]",
)
_STEPS_OUT = _cue(
    r"\b(?:enough of (?:that|this)|that's enough|let'?s (?:stop|end|finish|leave it)|back to (?:normal|reality|being)"
    r"|(?:stop|end|quit|done|finished|drop|exit)(?: with| of)?(?: the| this| our)? (?:role|pretend|scene|game|act\b"
    r"|mock|interview|character)|how did I do|that was (?:fun|helpful|useful|great)"
    r"|(?:new|different) (?:topic|question))",
    r"^\W*(?:ok\W+|okay\W+)?(?:stop|enough)\W*$|不[演玩]了|别演了|到此为止|就到这|换个话题"
    r"|(?:结束|退出|停止)(?:角色|扮演|模拟|游戏)"
    r"|(?:扮演|模拟|面试|游戏)结束",
)
_CASTS = _cue(
    rf"{_CLAUSE}(?:I want you to |(?:can|could) you )?(?:act as|play the (?:role|part) of)\b", r"你来?(?:扮演|充当)"
)
_FOR_REAL = _cue(
    r"\b(?:in real life|in reality|irl|out of character|ooc|for real|seriously|in fact|actually|really though)\b",
    r"现实中|现实里|实际上|其实|说真的|说正经的|言归正传",
)
_ASIDE = _cue(
    r"^\W*(?:anyway|for context|context:|background:|fyi|unrelated|separately|on another note|as for me|personally)",
    r"\b(?:by the way|btw|for what it's worth|for the record)\b|^\W*(?:对了|顺便|另外说|话说|补充一下"
    r"|背景[：是]|至于我|我自己)",
)
_ABOUT_THE_TEXT = _cue(
    r"\b(?:how|what) (?:should|do|can|would) I (?:reply|respond|answer|say|tell|write)|\bwhat do you think\b",
    rf"\b(?:the above|(?:the|your) (?:translation|summary|tone|reply|rewrite))\b|{_CLAUSE}(?:keep|make) it\b",
    rf"{_ASKING}(?:translate|proof-?read|summari[sz]e|rewrite|draft|reply to) (?:it|that|this|a reply|him|her|them)\b",
    r"怎么回|如何回|帮我(?:回|翻|改|写)|上面[这的]|译文|语气",
)

_HEADER = _cue(r"^(?:from|to|cc|bcc|subject|sent|date|reply-to): ", r"^(?:发件人|收件人|抄送|主题|发送时间|日期)[:：]")
_FORWARDED = _cue(
    r"^\W*(?:(?:begin )?forwarded message|original message|转发的?邮件|原始邮件)\W*$",
    r"^On .{6,120} wrote:$|^在.{6,80}写道[:：]$",
)
_GREETING = _cue(
    r"^(?:dear|hi|hello|hey|to whom)\b.{0,40}[,:!]$", r"^(?:尊敬的|亲爱的|各位).{0,20}$|^.{0,12}[您你]好[，,：:！!]?$"
)
_SIGN_OFF = _cue(
    r"^(?:(?:best|kind|warm|many|yours) )?(?:regards|wishes|thanks|thank you|sincerely|faithfully|best|cheers"
    r"|yours|love),?$",
    r"^(?:此致|敬礼|祝好|谢谢|顺颂.{2})[，,！!]?$",
)
_NOT_TO_US = r"(?!(?:claude|chatgpt|gpt|gemini|copilot|assistant|ai|bot|diary|god|lord|me|there|again|I)\b)"
_SALUTATION = _cue(
    rf"^dear {_NOT_TO_US}(?:(?-i:[A-Z])|sir|madam|all\b|customer|colleague|parent|resident)|^to whom it may concern",
    r"^(?:尊敬|敬爱)的.{1,15}[，,：:]",
)
_GREETS_SOMEONE = _cue(
    rf"^(?:hi|hello|hey) {_NOT_TO_US}(?:(?-i:[A-Z])\w+|all|team|everyone)\b", r"^各位|^亲爱的.|^.{2,6}[您你]好"
)
_FORMAL = _cue(r"regards|sincerely|faithfully|此致|敬礼|顺颂")
_LONGEST_LETTER = 60
"""Sentences."""
_POINTS_BACK = _cue(
    rf"{_ASKING}(?:translate|proof-?read|re-?write|rephrase|reword|paraphrase|summari[sz]e)"
    r" (?:that|this|it|the above)\b",
    rf"\b(?:the above {_TEXT}|{_TEXT} above)\b|(?:上面|以上)的?这?[段封条]",
    r"(?:翻译|润色|校对)(?:一下|下)?(?:上面|以上|这[段封])",
)
_ASKS_FOR_A_REPLY = _cue(
    r"\b(?:reply|respond|response|answer|say|write back)(?: back)?(?: to)? (?:that|this|it)\b",
    r"\b(?:how|what) (?:should|do|can|would) I (?:reply|respond|answer)\W*$",
    r"\bis (?:this|that) (?:a scam|legit|genuine)",
    r"怎么回|如何回|帮我回",
)
_ADDRESSES = _cue(r"\byour\b|(?<!can )(?<!ould )(?<!do )\byou\b|^(?:hi|hello|hey) (?-i:[A-Z])\w|您|你(?![能好帮觉])")
_RULER = regex(r"^ *(?:-{3,}|\*{3,})\s*$", re.MULTILINE)
_MACHINE = regex(
    r"Traceback \(most recent|File \"[^\"]+\", line \d|at \S+ ?\(\S*(?::\d+|Native Method|Unknown Source)|at \S+:\d+"
    r"|(?:Caused by: |Uncaught |Exception in thread \S+ )?[\w.$]*(?:Error|Exception|Warning)(?:: |$)"
    r"|(?:error|fatal|panic|warning)(?:\[\w+\])?: |npm (?:ERR!|WARN)|goroutine \d+ \[|\$ \w|>>> |@@ -\d|diff --git"
    r"|\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d+ )?\d\d:\d\d:\d\d|\[?(?:TRACE|DEBUG|INFO|WARN|ERROR"
    r"|FATAL|FAILED)\b"
    r"|[\w./\\-]+\.\w+:\d+[: ]|</?[A-Za-z!?][^<>]*>(?:.*>)?$|[{}\[\]();,]+$|\{ ?\"|\"[\w-]+\": |.*(?:\{|\);)$"
    r"|\|[-:| ]+$|[.#]?[\w-]+ ?\{.*\}$|[a-z-]+: [^ ]+;$"
)


class _Break(IntEnum):
    NONE, LINE, PARAGRAPH = range(3)


class _Piece(NamedTuple):
    """A sentence, and what stands before it."""

    text: str
    gap: _Break
    indented: bool
    after_code: bool
    after_ruler: bool

    @property
    def start(self) -> str:
        return self.text[:_READ]

    @property
    def is_quotation(self) -> bool:
        return bool(QUOTED.fullmatch(self.text.rstrip(".。")))


class Voice(NamedTuple):
    """What a message says in its speaker's own voice, and whether it leaves them playing a role."""

    own: list[str]
    in_role: bool


def own_sentences(text: str) -> list[str]:
    """Those of `sentences(text)` that the speaker asserts in their own voice, in order."""
    return read_voice(text, in_role=False).own


def read_voice(text: str, *, in_role: bool) -> Voice:
    """`in_role` is how the speaker's message before this one ended."""
    pieces, own = list(_pieces(text)), []
    n = _end_of_imagined(pieces, 0, at_most=None) if in_role else _end_of_unannounced(pieces)
    in_role = in_role and n == len(pieces)
    while n < len(pieces):
        end = _end_of_borrowed(pieces, n)
        if end == n:
            own.append(pieces[n].text)
        in_role = end == len(pieces) and _begins_a_role(pieces, n)
        n = max(end, n + 1)
    return Voice(own, in_role)


def is_handed_over(text: str, at: int) -> bool:
    """Whether the words at that place are within a text or a role that earlier words have introduced."""
    pieces = list(_pieces(text))
    n, place = _end_of_unannounced(pieces), len(sentences(text[: at + 1])) - 1
    if place < n:
        return n > 0
    while n < place and (end := max(_end_of_borrowed(pieces, n), n + 1)) <= place:
        n = end
    if n < place:
        return True
    lead = "".join(sentences(text[: at + 1])[-1:])
    return bool(_COLON.search(lead)) and _end_of_pasted(pieces, place, pieces[place].start) > place


def _pieces(text: str) -> Iterator[_Piece]:
    at = 0
    for sentence in sentences(text):
        # A line of a block quote has been given quotation marks, which the text does not have.
        words = sentence[1:-1] if sentence[0] + sentence[-1] == "“”" else sentence
        start = text.find(words, at)
        between = text[at : max(at, start)]
        gap = _Break(min(2, between.count("\n")))
        indented = bool(gap) and between.rpartition("\n")[2] in ("  ", "    ", "      ", "        ", "\t")
        yield _Piece(sentence, gap, indented, "```" in between or "~~~" in between, bool(_RULER.search(between)))
        at = at if start < 0 else start + len(words)


def _end_of_borrowed(pieces: list[_Piece], n: int) -> int:
    """Where the words that are not the speaker's, and start at `n`, end. It is `n` if none start there."""
    piece = pieces[n]
    text = piece.start.lstrip("\ufeff")
    if _MACHINE.match(text):
        return next((k for k in range(n + 1, len(pieces)) if pieces[k].gap and not pieces[k].indented), len(pieces))
    if _FORWARDED.match(text) or (_HEADER.match(text) and any(_HEADER.match(p.start) for p in pieces[n + 1 : n + 2])):
        quoted = n + 1 < len(pieces) and pieces[n + 1].is_quotation
        return n + 1 if quoted else _end_of_letter(pieces, n + 1)
    if piece.is_quotation:
        return n + 1
    if _begins_a_letter(pieces, n):
        return _end_of_letter(pieces, n + 1)
    bare = QUOTED.sub("“”", text)
    if (end := _end_of_pasted(pieces, n, bare)) > n:
        return end
    if not _STANDING.match(bare):
        if _PLAYS.search(bare):
            return _end_of_imagined(pieces, n + 1, at_most=None)
        if _SUPPOSES.search(bare):
            return _end_of_imagined(pieces, n + 1, at_most=_Break.PARAGRAPH)
    one_off = not _STANDING.search(bare) and _CASTS.search(bare)
    return n + 1 if one_off or _UNREAL.search(bare) or _quotes_someone(text, bare) or _is_hearsay(bare) else n


def _begins_a_role(pieces: list[_Piece], n: int) -> bool:
    bare = QUOTED.sub("“”", pieces[n].start)
    if _STANDING.match(bare) or _STEPS_OUT.search(bare) or _end_of_pasted(pieces, n, bare) > n:
        return False
    return bool(_PLAYS.search(bare) and _STAGES.search(bare))


def _begins_a_letter(pieces: list[_Piece], n: int) -> bool:
    """A subject line or a salutation shows it. "Hi Jo" does so only with a signature further down."""
    text = pieces[n].start
    if _HEADER.match(text) and n + 1 < len(pieces):
        below = pieces[n + 1]
        is_subject = text.lower().startswith(("subject", "主题")) and below.gap
        return bool(_SALUTATION.match(below.start) or _GREETS_SOMEONE.match(below.start) or is_subject)
    return bool(_SALUTATION.match(text) or (_GREETS_SOMEONE.match(text) and _sign_off(pieces, n)))


def _sign_off(pieces: list[_Piece], start: int) -> str:
    """The first that has a line of its own and a name under it."""
    lines = itertools.pairwise(pieces[start + 1 : start + _LONGEST_LETTER])
    signed = (a.text for a, b in lines if a.gap and b.gap and len(b.text.split()) <= 4 and _SIGN_OFF.match(a.start))
    return next(signed, "")


def _end_of_unannounced(pieces: list[_Piece]) -> int:
    """The end of a paste that opens the message, and that only its sign-off or a request under it gives away."""
    if len(pieces) < 2:
        return 0
    *above, last = pieces
    is_set_off = last.gap and not last.after_code and not _COLON.search(last.start)
    wants_a_reply = _ASKS_FOR_A_REPLY.search(last.start) and any(_ADDRESSES.search(piece.start) for piece in above)
    if is_set_off and (wants_a_reply or _POINTS_BACK.search(last.start)):
        end = len(above)
    elif _FORMAL.search(_sign_off(pieces, 0)) and not _GREETING.match(pieces[0].start):
        end = _end_of_letter(pieces, 1)
    else:
        return 0
    # Where something else marks the paste, the words before that are the speaker's.
    return 0 if any(_end_of_borrowed(pieces, n) > n for n in range(end)) else end


def _end_of_pasted(pieces: list[_Piece], n: int, bare: str) -> int:
    """The end of what a lead-in at `n` hands over. `bare` is the sentence with its quotations emptied."""
    head, *tail = (_COLON if _COLON.search(bare) else _DASH).split(bare, maxsplit=1)
    if _STANDING.search(head) or _TO_REMEMBER.search(head):
        return n
    rest = "".join(tail).strip()
    if not (tail and (_HANDS_OVER.search(head) or (_COLON.search(bare) and _is_report(head, rest)))):
        if not _POINTS_AHEAD.search(bare):
            return n
        rest = "“”" if "“”" in bare else ""
    if rest.startswith("“”") or n + 1 == len(pieces):
        return n + 1
    first = pieces[n + 1]
    if _GREETING.match(rest or first.start) or (not rest and _HEADER.match(first.start)):
        return _end_of_letter(pieces, n + 1)
    if rest:
        return _end_of_text(pieces, n + 1, _Break.PARAGRAPH)
    if first.after_code or first.is_quotation or _MACHINE.match(first.start) or _FORWARDED.match(first.start):
        return n + 1
    if first.after_ruler:
        return next((k for k in range(n + 2, len(pieces)) if pieces[k].after_ruler), len(pieces))
    if not tail and not first.gap and any(piece.gap for piece in pieces[n + 2 :]):
        # The request goes on to the end of its line, and the text comes under it.
        return _end_of_text(pieces, next(k for k in range(n + 2, len(pieces)) if pieces[k].gap) + 1, None)
    # A text that is set off by a blank line may have more of them inside.
    return _end_of_text(pieces, n + 2, None if first.gap == _Break.PARAGRAPH else _Break.PARAGRAPH)


def _end_of_text(pieces: list[_Piece], start: int, at_most: _Break | None) -> int:
    """Pasted text runs to a break of `at_most`, or until the speaker turns to the assistant again."""
    opening = None
    for n in range(start, len(pieces)):
        if at_most and pieces[n].gap >= at_most:
            return n
        if pieces[n].gap == _Break.PARAGRAPH:
            opening = n
        aside = _ASIDE.search(pieces[n].start)
        if aside or _ABOUT_THE_TEXT.search(pieces[n].start):
            return n if opening is None or aside else opening
    return len(pieces)


def _end_of_letter(pieces: list[_Piece], start: int) -> int:
    """A letter ends with the signature under its sign-off."""
    end = _end_of_text(pieces, start, None)
    signed = next((n for n in range(start, end) if pieces[n].gap and _SIGN_OFF.match(pieces[n].start)), end)
    return next((n for n in range(signed + 2, end) if pieces[n].gap == _Break.PARAGRAPH), end)


def _end_of_imagined(pieces: list[_Piece], start: int, at_most: _Break | None) -> int:
    """A supposition also ends with the question that it was made for. A role lasts until the speaker steps out."""
    for n in range(start, len(pieces)):
        if any(cue.search(pieces[n].start) for cue in (_FOR_REAL, _ASIDE, _STEPS_OUT)):
            return n
        if at_most and (pieces[n].gap >= at_most or pieces[n - 1].text.endswith(("?", "？"))):
            return n
    return len(pieces)


def _is_report(head: str, rest: str) -> bool:
    """A few reported words with no "I" in them, such as a doctor's orders, cannot be taken for the speaker's."""
    may_mislead = (
        rest.startswith("“”") or not 0 < len(rest.split()) <= 8 or FIRST_PERSON.search(rest) or _GREETING.match(rest)
    )
    return bool(may_mislead and _REPORTS.search(head)) and not _I_TELL.search(head)


def _is_hearsay(bare: str) -> bool:
    """Whether it only passes on what another has said of someone. What a doctor has said is too grave to drop."""
    if not (report := _REPORTED.search(bare)) or _MEDICAL.search(bare) or _STANDING.match(bare):
        return False
    teller, words = bare[: report.start()], bare[report.end() :]
    if report[0].lower().lstrip().startswith("according"):
        return True
    has_own_clause = _OWN_CLAUSE.search(words) or re.search("我[^，,]*[，,]", teller)
    return not (_I_SAY.search(teller) or _I_TELL.search(bare) or has_own_clause)


def _quotes_someone(text: str, bare: str) -> bool:
    """A title or a name in quotation marks has no verb of saying with it, and no request to work on it."""
    spoken = (quoted[0] for quoted in QUOTED.finditer(text) if quoted[0][0] not in "`<《〈")
    if not any(FIRST_PERSON.search(words) or words.count(" ") > 3 for words in spoken) or _STANDING.match(bare):
        return False
    return bool(_HANDS_OVER.search(bare) or (_TELLS.search(bare) and not _I_TELL.search(bare)))
