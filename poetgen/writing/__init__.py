"""A brief -> searches -> poems."""
