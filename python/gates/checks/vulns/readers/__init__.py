"""One module a scanner. Each `read` turns its report into a `Report`, or raises `UnusableError`."""
