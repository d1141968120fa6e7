"""The version of labelguard."""

VERSION = "0.1.0"
