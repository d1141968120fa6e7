"""The version of labelguard."""

VERSION = "0.3.0"
