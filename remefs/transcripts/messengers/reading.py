"""Tell which messenger a file is from."""

from datetime import tzinfo

from remefs.patterns import regex
from remefs.transcripts.json_chat import A_MESSAGE, Places, load_with_places
from remefs.transcripts.messages import Message
from remefs.transcripts.messengers.lines import posts_in_text
from remefs.transcripts.messengers.posts import Post, as_messages
from remefs.transcripts.messengers.slack import slack_posts
from remefs.transcripts.messengers.telegram import telegram_posts
from remefs.transcripts.messengers.wechat import posts_in_table

_JSON = regex(r'\s*(?:\[\s*)?\{\s*"')
_A_KEY = regex(r'"(?:ts|from|from_id)"\s*:')


def read_messenger(text: str, zone: tzinfo | None) -> list[Message]:
    """Empty if it is no messenger's export. The messenger's own notices have no speaker."""
    return as_messages(_in_json(text) if _JSON.match(text) else posts_in_table(text) or posts_in_text(text), zone)


def _in_json(text: str) -> list[Post]:
    if not (A_MESSAGE.search(text) and _A_KEY.search(text)):
        return []
    try:
        data, places = load_with_places(text), Places(text)
    except (ValueError, RecursionError):
        return []
    return list(telegram_posts(data, places)) or list(slack_posts(data, places))
