"""The version of labelguard."""

VERSION = "0.2.0"
