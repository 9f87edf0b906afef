"""Antecedent analysis across events, by fuzzy-set QCA and necessary condition analysis."""
