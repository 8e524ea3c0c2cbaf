"""Read the chats between people that messengers export."""
