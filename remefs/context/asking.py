"""What a hook asks for, given a prompt. It is quick to import, since a hook runs for every prompt."""

HOOK_BUDGET = 1500
"""Tokens of four bytes. Claude Code puts anything over 10,000 characters in a file."""
_LONGEST_QUERY = 2000
_MASKED_ENDS = 20_000


def query_for(prompt: str) -> str:
    """Of a long prompt, its start and its end."""
    if len(prompt) > _LONGEST_QUERY:
        from remefs.notes.credentials.hiding import hide

        # Before it is cut, as no pattern knows half a secret.
        prompt = hide.text(prompt[:_MASKED_ENDS]) + " " + hide.text(prompt[_MASKED_ENDS:][-_MASKED_ENDS:])
    if len(prompt) > _LONGEST_QUERY:
        prompt = f"{prompt[: _LONGEST_QUERY // 2]} {prompt[-_LONGEST_QUERY // 2 :]}"
    return prompt.encode(errors="replace").decode()
