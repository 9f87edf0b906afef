"""Recurring public questions and complaints, and their coverage by an official statement."""
