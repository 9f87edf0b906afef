"""The timeline of official responses and their deadlines."""
