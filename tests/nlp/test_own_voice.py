"""The messages are model-written. In each, what stands between ⟦ and ⟧ is the speaker's own."""

import re
import time

import pytest

from remefs.nlp.text import sentences
from remefs.nlp.voice import own_sentences

MIXED = [
    "my sister says she loves durian",
    "he told me I'm fired",
    "My brother said that I am a vegan. ⟦I eat anything.⟧",
    "Priya keeps saying she lives in Oslo.",
    "My ex claims I owe him money.",
    "According to my aunt, I was born in Cork.",
    "我姐说她最爱吃榴莲。⟦我爱吃芒果。⟧",
    "他告诉我我被开除了。",
    "同事跟我说他住在苏州。",
    "我妈说喜欢喝龙井。",
    "can u make this sound more formal - i am sick and wont come in",
    "Translate to Spanish: I am vegan.\nI have a dog.",
    "Write a diary entry from the point of view of a cat. I am a tabby.",
    "I got this from a recruiter: I am hiring.",
    "Here is a line from my novel: I am a widow.",
    "这句话有语病吗：我是一个学生的。",
    "Put this into German for me: I am a retired pilot. I live in Leeds.",
    "⟦I'm a vet.⟧ Can you proofread this: I has three childs. We lives in Cork.\n\n⟦I use British spelling.⟧",
    "Could you translate this? I was born in Lyon. I have two sons.",
    "Summarise the following.\n\nI grew up on a farm.\n\nMy father kept bees.\n\n⟦By the way, I'm colour-blind.⟧",
    "Rewrite this so it's friendlier:\nI want my deposit back.\nI moved out in May.\n\n⟦I rent in Derby now.⟧",
    "Here's the email from our plumber:\n\nHi Jo,\n\nI'm away in June.\n\nRegards,\nStan\n\n⟦My boiler is a Vaillant.⟧",
    "How should I reply to this message: I'm your new neighbour. I have a drum kit.",
    "My boss sent me this:\n\nI am leaving the firm.\n\n⟦I've worked for her for years.⟧ ⟦What should I say?⟧",
    "Fix the grammar in this paragraph:\n---\nI is a chef.\n\nI likes fish.\n---\n⟦I teach English.⟧",
    "Please review this:\n```\nI am a comment\n```\n⟦We deploy on Tuesdays.⟧",
    "Translate this:\n> I own a boat.\n\n⟦I get seasick.⟧",
    'Translate "I am allergic to cats" into Dutch. ⟦I move to Utrecht in May.⟧',
    'How do you say "I am a dentist" in Greek?',
    "> I work nights.\n> I hate it.\n⟦I work days myself.⟧",
    "⟦I live in Hull.⟧\n\n---------- Forwarded message ---------\nFrom: Al <al@example.com>\nSubject: hi\n\nI"
    " have a new job.",
    "From: Mia\nTo: me\nSubject: flat\n\nI sold the flat.\n\nCheers,\nMia\n\n⟦I still live there.⟧",
    "⟦I can do Friday.⟧\n\nOn Mon, 3 May 2027, Al wrote:\n> I am in Rome.\n\n⟦I prefer mornings.⟧",
    'My uncle keeps saying "I never eat greens". ⟦I love them.⟧',
    "“I'm moving to Peru,” my flatmate announced. ⟦I need a new flatmate.⟧",
    "A customer wrote: I am diabetic and I want a refund.",
    "Suppose I earn 90k. I have two kids. What tax do I pay? ⟦I live in Wales.⟧",
    "Let's say I own a bakery. I open at five.\n\n⟦My real job is in insurance.⟧",
    "Pretend you're a border guard. I'm a spy from Malta.\n\nI have no passport. ⟦In real life I'm a nurse.⟧",
    "You are a waiter and I am a rude customer. I hate soup.",
    "Act as a dietitian. ⟦I have coeliac disease.⟧",
    "If I lived in Oslo, I'd ski to work. ⟦I live in Cairo.⟧",
    '⟦We run Python 3.12.⟧\nTraceback (most recent call last):\n  File "a.py", line 3, in f\n   '
    " use(x)\nKeyError: 1\n⟦I use uv.⟧",
    "java.lang.IllegalStateException: we are closed\n\tat com.a.B.run(B.java:12)\n⟦We decided on Java 21.⟧",
    "2027-01-04 10:22:01 INFO Started. We use port 80.\n[WARN] disk is low\n⟦The server is in Paris.⟧",
    '<div class="a">\n<p>I love our customers</p>\n</div>\n⟦I prefer Tailwind.⟧',
    "帮我翻译成英文：我叫王强。我住在成都。",
    "⟦我是护士。⟧请润色下面这段话。\n\n我从小喜欢画画。\n\n⟦对了，我对花生过敏。⟧",
    "房东发来的消息：我下个月要卖房。\n\n⟦我住在朝阳区。⟧",
    "我同事说：“我最讨厌香菜。”\n⟦我很喜欢香菜。⟧",
    "我妈总说“我不吃辣”。⟦我无辣不欢。⟧",
    "假设我有一百万。我住在深圳。该怎么理财？⟦其实我还是学生。⟧",
    "我们来玩角色扮演。我是一名海盗。我有一条船。",
    "你扮演面试官，我扮演求职者。我有十年经验。",
    "如果我是老板，我就天天放假。⟦我在银行上班。⟧",
    "发件人：李明\n主题：请假\n\n我生病了。",
    "Subject: Your visit\nDear Mr Oduya, I am your new dentist. I work Fridays.\n\n⟦what should I reply to that?⟧",
    "Subject: parking\nI have sold my car.",
    "⟦I rent in Hull.⟧\n\nDear Tenant,\nI am selling the flat.",
    "Hi Jo,\nI'm away in June.\nCheers,\nStan\n\n⟦My boiler is a Vaillant.⟧",
    "I have retired from the practice.\nKind regards,\nDr Lee",
    "I'm your new neighbour. I keep bees.\n\n⟦what should I say to that⟧",
    "I was born in Lyon. I have two sons.\n\n⟦Can you translate that into Greek?⟧",
    "⟦I teach Greek.⟧\n> I was born in Lyon.\n\n⟦Can you translate that?⟧",
    "尊敬的王女士：\n我是您的新医生。\n\n⟦我该怎么回？⟧",
]
OWN = [
    "Dear Claude, I live in Hull.",
    "Dear God, I hate Mondays. I work weekends.",
    "Hi,\nI am vegan.\nKind regards,\nAna",
    "Hi Sam, I live in Hull.",
    "My landlord is raising my rent. I live in Bath.\n\nHow should I respond to that?",
    "My sister says she loves durian, but I can't stand it.",
    "I live in Leeds and my mum says she will visit.",
    "I'd say I'm a morning person. Needless to say I hate late calls.",
    "As I said I work from home. I told them I prefer mornings.",
    "If a test says my code is slow, profile it.",
    "My landlord says the rent is 900 from May.",
    "The school told me my son is allergic to eggs.",
    "我姐说她爱吃榴莲，可我受不了。",
    "我住在南京，我妈说她要来。",
    "我跟老板说我要休假。说实话我不喜欢开会。",
    "Make a note of this: I'm allergic to nuts.",
    "Please put this in my profile: I live in Oslo.",
    "Reply in short messages: I read on my phone.",
    "Imagine my surprise when I got the job! I start on Monday.",
    "The doctor said: no more salt. I have high blood pressure.",
    "医生跟我说：以后少吃盐。我有高血压。",
    "你是我的助手，我是你的用户。我叫王强。",
    "Remember this: I can't eat shellfish.",
    "Here's the thing: I moved to Porto. I work remotely.",
    "Quick update: we chose Postgres.",
    "Note to self: I owe Sam ten pounds.",
    "I translate for a living: mostly contracts.",
    "Always reply in French: I need the practice.",
    "When I paste an email, summarise it like this: three bullets. I read on my phone.",
    "Can you proofread my essay later? I'm a student at Leeds.",
    'My favourite song is "I Will Survive". Our cat is called "Mr Big".',
    'When I say "ship my branch", run the tests first.',
    'I told my boss "I quit".',
    "My doctor said I'm allergic to penicillin.",
    "Like I said: I don't drive.",
    "If I ask for code, give me Python. If a test fails, stop.",
    "If I asked for a summary, I'd like bullets.",
    "I suppose I'm a morning person. I can't imagine life without tea.",
    "Assume I know Rust. I have used it for years.",
    "Never pretend to know something. I check sources.",
    "My kids love to role-play. I have twins.",
    "I need to write an email to my landlord. I live in Bath.",
    "My setup:\n- I use Neovim\n- I run Arch",
    "Date: next Friday is my birthday.",
    "At 9:30 I take my pills.",
    "记住：我对芒果过敏。",
    "医生说我有高血压。",
    "跟你说一下：我搬到杭州了。",
    "说实话：我不喜欢开会。",
    "告诉你一个好消息：我升职了。",
    "我最喜欢的书是《我的阿勒泰》。",
    "如果我问代码问题，请用中文回答。",
    "以后翻译的时候注意：人名不要翻译。",
    "我是做翻译的。我住在南京。",
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("marked", MIXED)
def test_only_the_speakers_own_sentences_are_left(marked, ending):
    message = re.sub("[⟦⟧]", "", marked).replace("\n", ending)
    assert own_sentences(message) == re.findall("⟦(.*?)⟧", marked)


@pytest.mark.parametrize("message", OWN)
def test_what_only_looks_borrowed_is_kept(message):
    assert own_sentences(message) == sentences(message)


@pytest.mark.parametrize(
    "unit", ["Translate this. ", "> a\n", "if I said, ", "From: a\n", "假设", "Fix this: a\n", "Hi Jo,\n"]
)
def test_a_long_message_takes_little_time(unit):
    started = time.process_time()
    own_sentences(unit * 3000)
    assert time.process_time() - started < 2
