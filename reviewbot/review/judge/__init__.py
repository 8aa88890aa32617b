"""Has agents rule on findings, and checks the code that they quote."""
