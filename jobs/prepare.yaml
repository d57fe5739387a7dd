# How the catalogue is read and split. The dataset keeps the result, so later jobs need none of it.
seed: 0
faces: true
catalogue:
  # Headers that are not the usual ones, such as {date: Dated, label: Deity}.
  columns: {}
