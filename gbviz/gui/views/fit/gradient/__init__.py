"""Why "gradient": the followed row rolls down its own loss curve."""
