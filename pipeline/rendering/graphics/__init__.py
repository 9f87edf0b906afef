"""Static PNG rendering of charts, diagrams, maps and word clouds."""
