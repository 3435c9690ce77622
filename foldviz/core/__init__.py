"""What every other package builds on: values, errors, progress, variables and their scores."""
