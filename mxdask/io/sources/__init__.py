"""Tables and objects as edge tables: CSV, Excel, Parquet, frames, graphs and bibliographies."""
