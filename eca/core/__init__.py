"""What every layer shares: state, records, events, errors, the database, and helpers for files, text and git."""
