"""Where the files of a dataset are: on the Hub, in a folder, at a URL or in a release."""
