"""From one case's settings to a valid graph and its inputs."""
