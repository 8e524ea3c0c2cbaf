"""The words by which a speaker tells themselves from other people. Pure."""

import re

from remefs.patterns import regex

PEOPLE = (
    ("mother|mum|mom|mam|mummy|mommy|parent|folks", "妈妈?|母亲|父母"),
    ("father|dad|daddy|parent|folks", "爸爸?|父亲|父母"),
    ("wife|missus|spouse|partner|other half", "老婆|妻子|媳妇|太太|爱人|配偶"),
    ("husband|hubby|spouse|partner|other half", "老公|丈夫|先生|爱人|配偶"),
    ("girlfriend|partner|other half", "女朋?友|对象"),
    ("boyfriend|partner|other half", "男朋?友|对象"),
    ("sister|sis|sibling", "姐姐?|妹妹?"),
    ("brother|bro|sibling", "哥哥?|弟弟?"),
    ("daughter|girl|kid|child|children|little one|baby|eldest|youngest", "女儿|闺女|孩子|娃|宝宝"),
    ("son|boy|lad|kid|child|children|little one|baby|eldest|youngest", "儿子|孩子|娃|宝宝"),
    ("grand(?:mother|ma|parent)|gran|granny|nan|nana", "奶奶|外婆|姥姥|祖母"),
    ("grand(?:father|pa|dad|ad|parent)", "爷爷|外公|姥爷|祖父"),
    ("aunt|auntie", "[姑姨婶]"),
    ("uncle", "[叔舅伯]"),
    ("cousin|niece|nephew", "[表堂][哥姐弟妹]|侄[子女]|外甥"),
    ("friend|mate|pal|buddy", "(?<![男女])朋友|闺蜜|同学|好友"),
    ("colleague|co-?worker|teammate", "同事"),
    ("boss|manager|supervisor", "老板|领导|经理|上司"),
    ("neighbou?r|(?:flat|room|house)mate", "邻居|室友"),
    ("landlord|landlady", "房东"),
    ("client|customer", "客户"),
    ("dog|puppy|pup|pet", "狗|宠物"),
    ("cat|kitten|pet", "猫|宠物"),
)
"""In English and in Chinese, the words for each of those who may be close to a speaker."""
_ENGLISH, _CHINESE = ("|".join(words) for words in zip(*PEOPLE, strict=True))
SOMEONE_ELSE = regex(
    rf"(?:(?:my|our|the|his|her) (?:[\w-]+ )?)?(?:{_ENGLISH})s?\b|s?he\b|(?:我们?[家的]?)?(?:{_CHINESE})|[他她]",
    re.IGNORECASE,
)
FIRST_PERSON = regex(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur|us|i)\b|我")
USER = regex(rf"(?:the )?user (?!s\b)|用户(?!的|家|{_CHINESE})", re.IGNORECASE)
"""At the start of a statement, it makes the user the subject."""
