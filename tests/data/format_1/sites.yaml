# The simulated site whose outputs, as written by the release of format version 1, are in sea/.
sites:
  sea:
    kind: gravity
    region: {west: -135.25, east: -134.75, south: -9.25, north: -8.75}
    gravity: {anomaly: ex/grav.nc}
    references: {topo: ex/topo.nc}
    depths: {path: depths.csv, positive: down}
    datum: MSL
    model: ggm
    compare: []
    validation: {folds: 1, splits: [blocks]}
