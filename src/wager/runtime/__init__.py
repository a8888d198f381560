"""The part of wager that lives in the process of the program."""
