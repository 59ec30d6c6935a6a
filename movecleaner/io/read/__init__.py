"""Users' files become tables of fixes.

A *source* is one table: a file, a sheet or a layer. A large one comes in *pieces*. Sources with the
same columns are one *make*, as the files of one make of tag are. `formats` reads the sources,
`deciding` chooses a make's `schema`, under which each piece is parsed, and `load` joins the makes.
"""
