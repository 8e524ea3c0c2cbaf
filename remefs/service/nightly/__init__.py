"""The dream wired to a vault: its schedule, its one replica, and the tidying that follows it."""
