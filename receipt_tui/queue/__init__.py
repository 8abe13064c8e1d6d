"""The inbox's rows: their order, the filter, and keeping them live."""
