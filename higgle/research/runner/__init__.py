"""The one batch runner. `batch.run_job` has a `Job`'s chunks played by workers, into a `Folder`."""
