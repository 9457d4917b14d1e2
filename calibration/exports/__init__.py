"""Files out: tables that stream, a cleaned preference set and a report that stands alone."""
