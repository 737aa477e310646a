"""From jobs to a report's entries: which files are checked, in what order, with what verdict."""
