"""What every layer shares: state, records, events, errors, settings, the harness and the database."""
