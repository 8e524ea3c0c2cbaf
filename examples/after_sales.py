"""一家网店的售后台：python examples/after_sales.py ~/yunduo

店铺和每位买家各有一个空间。买家的助手知道店里的政策和这位买家，不知道别的买家。
不需要密钥，也不下载模型：这里只打印每个助手在回答之前会拿到的记忆。请用一个新的文件夹。
"""

import sys
from pathlib import Path

from remefs import Memory

POLICY = "resource/退货政策.md"


def chat(buyer: Memory, said: str, answered: str) -> None:
    buyer.write_memory([{"role": "user", "content": said}, {"role": "assistant", "content": answered}], session="售后")


def ask(name: str, buyer: Memory, question: str) -> None:
    print(f"## {name}：{question}\n\n{buyer.context(question)}\n")


def publish(text: str) -> None:
    """政策是普通的文件，用任何编辑器改都可以。"""
    (policy := vault / "spaces/yunduo" / POLICY).parent.mkdir(parents=True, exist_ok=True)
    policy.write_text(f"# 退货政策\n\n{text}\n", "utf-8")


vault = Path(sys.argv[1])
with Memory.open(vault, space="yunduo", embeddings="off") as shop:
    wang, li = shop.space("wang"), shop.space("li")
    chat(wang, "我叫王芳。我住在杭州。收到的杯子有裂纹。", "很抱歉。我们答应周五之前给您补发一个新杯子。")
    chat(li, "我叫李强。我住在成都。", "您好，李先生。")
    publish("退货期限是签收后七天，运费由买家承担。")
    for buyer in (wang, li):
        buyer.compact_memory()  # 平时不必调用：每个空间会自己整理。
    ask("李强", li, "退货期限是几天？")

    publish("退货期限是签收后十五天，运费由本店承担。")
    ask("李强", li, "退货期限是几天？")

    ask("王芳", wang, "补发的杯子什么时候到？")
    ask("李强", li, "补发的杯子什么时候到？")
