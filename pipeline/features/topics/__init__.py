"""Topic modelling, and the flow of topics between stages."""
