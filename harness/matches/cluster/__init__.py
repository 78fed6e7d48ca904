"""Games on a Dask cluster. Only this package needs the `cluster` extra."""
