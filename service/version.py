"""The one place that states it: the package and the API's description read it here."""

VERSION = "1.1.0"
