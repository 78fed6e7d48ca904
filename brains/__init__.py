"""House brains for each arena. The harness reads them as files and runs them only in a sandbox."""
