"""The release, apart from the front door so that any level may import it."""

__version__ = "0.3.0"
