"""Django spells these out ("26 de Dezembro de 2026 às 06:37"), which crowds the other columns out of a list."""

DATE_FORMAT = "d/m/Y"
DATETIME_FORMAT = "d/m/Y H:i"
