"""Trials against what others have made: file system suites, real vaults and ReMe."""
