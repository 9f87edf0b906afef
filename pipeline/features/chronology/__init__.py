"""What happened: developments, the event summary, tolls and corrections, extracted from the posts."""
