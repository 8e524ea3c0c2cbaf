"""A chat that remembers: python examples/chat.py ~/memory gpt-5-mini

The openai client reads OPENAI_API_KEY, and OPENAI_BASE_URL for another service.
"""

import sys

from openai import OpenAI

from remefs import Memory
from remefs.middleware import Compact, Recall, Record, wrap

source, model = sys.argv[1:]
with Memory.open(source) as memory:
    chat = wrap(OpenAI().chat.completions.create, memory, Recall(), Record(), Compact(8000))
    messages = [{"role": "system", "content": "You are a helpful assistant with a long-term memory."}]
    for line in sys.stdin:
        messages.append({"role": "user", "content": line.strip()})
        answer = chat(messages, model=model).choices[0].message.content
        messages.append({"role": "assistant", "content": answer})
        print(answer, flush=True)
