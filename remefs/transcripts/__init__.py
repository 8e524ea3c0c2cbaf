"""Read the transcripts of agents and chats."""
