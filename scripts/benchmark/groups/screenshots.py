"""Screenshots of chats, dropped into a mount: how many a phrase and a number find, and what reading them costs."""

import random
from collections.abc import Iterator
from fractions import Fraction

from tests.notes.screens import saved, screenshot

from ..bench import Bench
from ..product import KEYWORDS_ONLY
from ..report import Row

COUNT = 50
_ENGLISH = (
    "amber walnut copper velvet marble".split(),
    "teapot lantern kettle backpack mirror".split(),
    "{} {}",
    "Hello, my order {number} came today, and the {phrase} has a crack in it.",
    ["Good morning, how can I help?", "Could you send us a photo of the box?", "Sure, one moment please."]
    + ["We can refund you or send a new one.", "I'd like a new one, thanks.", "It will ship within 3 days."],
)
_CHINESE = (
    "青花 紫砂 黄铜 竹编 水晶".split(),
    "茶壶 台灯 花瓶 果盘 香炉".split(),
    "{}{}",
    "你好，我的订单{number}今天到了，但是{phrase}上有一道裂缝。",
    ["早上好，请问有什么可以帮您？", "麻烦您拍一张外包装的照片。", "好的，请稍等一下。"]
    + ["我们可以为您退款或者补发。", "那就补发一个吧，谢谢。", "三天之内给您寄出。"],
)


def measure(bench: Bench) -> Iterator[Row]:
    chance, shots = random.Random(bench.seed), {}
    for n in range(COUNT):
        kinds, things, joined, complaint, talk = (_ENGLISH, _CHINESE)[n % 2]
        phrase, number = joined.format(kinds[n // 10], things[n // 2 % 5]), str(chance.randrange(10**9, 10**14))
        messages = list(talk)
        messages.insert(chance.randrange(len(talk)), complaint.format(number=number, phrase=phrase))
        picture = screenshot(*messages, dark=n % 4 > 1, scale=chance.choice((1, 2, 3)), size=(390, 844))
        kind = chance.choice(("png", "jpeg", "webp"))
        shots[f"resource/shot-{n}.{kind}"] = saved(picture, kind), phrase, number
    with bench.remefs.mount(bench.scratch / "vault", bench.scratch / "mnt", f"{KEYWORDS_ONLY},capture=manual") as mount:
        daemon = mount.daemon()
        before = daemon.cpu_seconds()
        for path, (data, _, _) in shots.items():
            (mount.point / path).write_bytes(data)
        mount.wait()
        spent = daemon.cpu_seconds() - before

        def is_first(path: str, words: str) -> bool:
            first = mount.search(words).partition("resource/")[2].partition("resource/shot-")[0]
            return first.startswith(path.removeprefix("resource/")) and words in first

        missed = sum(not all(is_first(path, words) for words in asked) for path, (_, *asked) in shots.items())
    share = 100 * missed / COUNT
    yield Row(f"of {COUNT} screenshots, missed by a phrase or a number", share, target=Fraction(5), unit="%")
    yield Row("CPU to read a screenshot", spent / COUNT, target=Fraction(3))
