"""Skills: small Markdown files that tell a model how to extract and revise memory."""
