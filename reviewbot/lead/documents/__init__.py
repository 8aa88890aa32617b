"""Plans and decompositions, and the gates that review them."""
