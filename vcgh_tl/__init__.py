"""DNA gains and losses from gene expression alone."""
