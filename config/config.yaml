# The built-in example: a simulated reef island on a seamount. A rule writes its raw files.
# For your own data, run `leadline init`. Every key is in config/README.md.
sites:
  seamount:
    kind: gravity
    region: {west: -136, east: -134, south: -10, north: -8}
    gravity:
      anomaly: resources/example/grav.nc
      gradient: resources/example/curv.nc
      east: resources/example/east.nc
      north: resources/example/north.nc
    depths: resources/example/cruises
    references: {topo: resources/example/topo.nc}
    datum: chart datum
    compare: [fcdnn, ggm]
    validation: {folds: 2}   # of five, to keep the first run short
    experiments: {seeds: 3}

  reef:
    kind: optical
    image: resources/example/worldview
    atmosphere: dark_pixel   # the simulation's own; real scenes use 6s, the default
    depths: resources/example/lidar.laz
    tide: resources/example/tide.csv
    datum: chart datum
    compare: [stumpf, rf_uqaa]
    model_settings: {trees: 50}
    validation: {folds: 2}
    experiments: {seeds: 3, trees: [100, 1000]}

  island: {kind: merged, sites: [reef, seamount], resolution: 25}
