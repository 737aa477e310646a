"""What every other package uses: errors, files, documents, phrases and a report's entries."""
