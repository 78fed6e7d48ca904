"""`harness doctor`: tries each of the sandbox's promises on this machine."""
