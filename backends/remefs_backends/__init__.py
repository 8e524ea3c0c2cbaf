"""Places where a vault can be shared: the store protocol, a plain folder, and S3."""
