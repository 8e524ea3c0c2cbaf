"""From the name of a vault to its owner, in this process or over its socket."""
