dependencies:
  arenite:
    path: ../../arenite
