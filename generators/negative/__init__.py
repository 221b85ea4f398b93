"""From a valid graph to an invalid one."""
