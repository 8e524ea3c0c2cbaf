"""The log of how a vault is used, and what it teaches: cases, corrections, training data and the policy in force."""
