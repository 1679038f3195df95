"""An experiment, the loop that runs it, and the files that it leaves."""
