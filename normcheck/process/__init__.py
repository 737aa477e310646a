"""Starting programs and holding them to their limits: confinement, time, memory and pipes."""
