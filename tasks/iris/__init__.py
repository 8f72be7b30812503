"""The probes of IRIS."""
