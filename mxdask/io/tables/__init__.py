"""Files of rows and columns: delimited text, Parquet and Excel."""
