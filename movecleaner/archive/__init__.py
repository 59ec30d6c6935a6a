"""Clean archives that exceed memory, with Dask.

`reading` cuts files into pieces, and parses each under the reader's schema. `dealing` brings each
track's rows together, and `batches` cleans them. Rows pass between these steps through files beside
the output, so a worker holds only the rows of its present task, and loses nothing if it dies.
"""

from movecleaner.archive.run import clean_archive as clean_archive
