"""Background work. `job.Job` is the one way to run it, and to drop results that are out of date."""
