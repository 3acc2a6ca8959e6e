"""Tables as people save them: CSV, xlsx, xls and ods. Begin with `opening.open_table`."""
