"""What applies to every request: size and rate limits, headers, the proxy and error replies."""
