"""Finding the answer in a response, without a look at the reference."""
