"""WordVectors, which every learner returns, and the questions that it answers."""
