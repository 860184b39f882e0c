"""The field's file formats: one module a format, with its reader and its writer."""
