"""Seeded networks with planted structure, made inside the tasks that read them."""
