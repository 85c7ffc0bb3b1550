"""Whether Fourfold is well: probes, heartbeats, metrics and the doctor."""
