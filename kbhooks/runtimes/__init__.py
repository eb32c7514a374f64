"""One adapter per runtime: payload to Event, Decision to reply."""
