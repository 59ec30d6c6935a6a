"""Users' files become tables of fixes.

A *source* is one table: a file, a sheet or a layer. A large one comes in *pieces*. Sources with the
same columns are one *make*, as the files of one make of tag are. `schema` decides how to read a
make, `parsing` applies that to each piece, and `load` joins the makes.
"""
