"""What the front doors share. Only here do the generators meet the verifier."""
