"""The one image type, its readers and writers, the log stretch and the observables."""
