"""From a case to the request that a setup would send for it."""
