"""Layers around a call to a chat model. Each may be added or left out; the first is outermost.

chat = wrap(model, memory, Permit(space=["shop", user_id]), Recall(), Record(), Compact(8000))
"""

from remefs.middleware.layers import Call, Compact, Layer, Permit, Recall, Record
from remefs.middleware.wrapping import wrap, wrap_async

__all__ = ["Call", "Compact", "Layer", "Permit", "Recall", "Record", "wrap", "wrap_async"]
