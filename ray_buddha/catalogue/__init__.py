"""From a spreadsheet or a folder to one entry a photo."""
